// The cell panel's Task, Code and Transcript: all that the cell heard, said and did.
import { fill, h, keyed, redraw } from "../../dom.js";
import { addCellSection } from "../extend.js";
import { markdown } from "../markdown.js";
import { failure, loading } from "../widgets.js";

const LONG = 420;
const PAGE = 60;
const SPEAKERS = { user: "Heard", assistant: "Said", summary: "Summary of the turns before" };

let followed = null;

/** The entries of the open cell, shared by the sections. `update()` fetches what was added since its last event. */
function transcriptOf(id, app) {
  if (followed?.id === id) return followed;
  let [seen, busy] = [null, false];
  const transcript = { id, entries: [], loaded: false, error: null };
  transcript.update = async () => {
    const stale = seen === null || app.log.between(seen + 1, app.live.seq).some((event) => event.cell === id || event.cell === null);
    if (busy || !(stale || transcript.retry)) return;
    [seen, busy, transcript.retry] = [app.live.seq, true, false];
    try {
      const last = transcript.entries.at(-1)?.number ?? -1;
      const added = await app.source.transcript(id, transcript.entries.at(-1)?.number);
      Object.assign(transcript, { entries: transcript.entries.concat(added.filter((entry) => entry.number > last)), loaded: true, error: null });
    } catch (error) {
      transcript.error = error;
    }
    busy = false;
    app.changed();
  };
  return (followed = transcript);
}

function watchTranscript(body, app, id, render) {
  const transcript = transcriptOf(id, app);
  const status = body.appendChild(h("div"));
  app.watch(body, () => {
    transcript.update();
    const { error, loaded, entries } = transcript;
    redraw(status, [error, loaded], () => (error ? failure(error, () => { transcript.retry = true; app.changed(); }) : !loaded && loading()));
    if (loaded) render(entries);
  }, 150);
}

function clipped(text, tag = "p.words") {
  if (text.length <= LONG * 1.3) return h(tag, text);
  const element = h(tag, `${text.slice(0, LONG)}… `, h("button.link", { type: "button", onclick: () => fill(element, text) }, "Show all"));
  return element;
}

function argumentsOf(given) {
  const values = Object.entries(given ?? {}).map(([key, value]) =>
    [h("dt", key), h("dd", clipped(typeof value === "string" ? value : JSON.stringify(value), key === "code" ? "pre" : undefined))]);
  return values.length > 0 && h("dl.facts", values);
}

const callOf = ({ name, arguments: given }) => h(".call", h("code", name), argumentsOf(given));

function speakerOf({ role, text, data: { calls = [], tool, failed, begun } = {} }) {
  if (begun) return "Called";
  if (role === "tool" || role === "step") return `${tool} ${failed ? "failed" : "gave"}`;
  return role === "assistant" && !text ? (calls.length ? "Called" : "Said nothing") : SPEAKERS[role];
}

function entryOf(entry, app) {
  const { role, text, data: { calls = [], tool, failed, arguments: given, printed, hop } = {} } = entry;
  const route = typeof hop === "string" ? hop : Object.keys(hop ?? {}).length > 0 && JSON.stringify(hop);
  return h(`li.entry.${failed ? "failed" : ""}`, { "data-role": role }, h("span.eyebrow", speakerOf(entry)),
    given && callOf({ name: tool, arguments: given }), printed && clipped(printed, "pre"),
    text && (role === "assistant" ? markdown(text, app) : clipped(text)), route && clipped(`hop: ${route}`, "p.words.mono.muted"), calls.map(callOf));
}

const isCode = ({ role, data }) => role === "step" && data.tool === "code";

/** In replay, the entries up to the model call that the cell had reached. What a script says is no such call. */
function upToNow(entries, id, app) {
  if (!app.past) return entries;
  let turns = app.past.cells.get(id)?.turns ?? 0;
  const scripted = entries.some(isCode);
  const isTurn = ({ role, data }) => (role === "step" ? data.tool === "think" : role === "summary" || (role === "assistant" && !scripted));
  const next = entries.findIndex((entry) => isTurn(entry) && turns-- === 0);
  return next < 0 ? entries : entries.slice(0, next);
}

addCellSection({
  label: "Task",
  order: 10,
  open: true,
  mount(body, app, id) {
    const task = body.appendChild(h(".stack.tight"));
    watchTranscript(body, app, id, (entries) => {
      const [first] = entries;
      const latest = upToNow(entries, id, app).findLast((entry) => entry !== first && entry.data?.task);
      redraw(task, [first, latest], () => (first ? [clipped(first.text), latest && [h("p.eyebrow", "Latest"), clipped(latest.text)]] : h("p.help", "It has no task yet.")));
    });
  },
});

addCellSection({
  label: "Code",
  order: 15,
  open: true,
  when: (app, cell) => transcriptOf(cell.id, app).entries.some(isCode),
  mount(body, app, id) {
    const lines = body.appendChild(h("pre.script-code", { tabindex: 0, role: "group", "aria-label": "Code" }));
    watchTranscript(body, app, id, (entries) => {
      const code = entries.findLast(isCode)?.text ?? "";
      redraw(lines, [code], () => code.trimEnd().split("\n").map((line) => h("span", `${line}\n`)));
    });
  },
});

addCellSection({
  label: "Transcript",
  order: 20,
  open: true,
  mount(body, app, id) {
    let limit = PAGE;
    const [list, draft] = [h("ol.transcript"), h("ol.transcript")];
    const earlier = h("button.quiet.small", { type: "button", hidden: true, onclick: () => { limit *= 4; app.changed(); } }, "Show earlier turns");
    const none = h("p.help", { hidden: true }, "Its first turn is not in yet.");
    body.append(earlier, list, draft, none);
    watchTranscript(body, app, id, (entries) => {
      const [shown, text] = [upToNow(entries, id, app).slice(1).filter((entry) => !entry.data?.quiet && !isCode(entry)), app.draftOf(id)];
      keyed(list, shown.slice(-limit), (entry) => entry.number, (entry) => entryOf(entry, app));
      redraw(draft, [text], () => text && entryOf({ role: "assistant", text }, app));
      earlier.hidden = shown.length <= limit;
      none.hidden = shown.length > 0 || text !== "";
    });
  },
});
