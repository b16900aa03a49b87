// The Timeline tab: who worked and who waited, for one prompt.
import { emptyState, h, keyed, redraw } from "../../dom.js";
import { addTab } from "../extend.js";
import { duration } from "../format.js";
import { currentPrompt } from "../reducer.js";
import { cellLink, holding, hueOf } from "../widgets.js";

const PAGE = 60;
const TICKS = 4;

addTab({ id: "timeline", label: "Timeline", order: 30, mount });

/** For each cell that took part, its spans `{state, from, to}` in ms from the prompt's start. */
function lanesOf(events, promptId, now) {
  const lanes = new Map();
  let start = null;
  let end = 0;
  for (const { type, cell, prompt, at, data } of events) {
    if (prompt !== promptId || type === "prompt_queued") continue;
    start ??= Date.parse(at);
    end = Date.parse(at) - start;
    const state = { cell_spawned: "active", cell_death: "dead", cell_state: data.state }[type];
    if (!state) continue;
    if (!lanes.has(cell)) lanes.set(cell, []);
    const spans = lanes.get(cell);
    if (spans.length) spans.at(-1).to = end;
    spans.push({ state, from: end });
  }
  if (now && start) end = Math.max(end, now - start);
  const busy = (spans) => spans.filter(({ state }) => state === "active" || state === "waiting").map((span) => ({ to: end, ...span }));
  return { end, lanes: [...lanes].map(([id, spans]) => ({ id, spans: busy(spans), end })).filter((lane) => lane.spans.length) };
}

/** Each child straight after its parent. */
function byLineage(lanes, cells) {
  const pathOf = (id) => {
    const parent = cells.get(id)?.parent;
    return (parent && parent < id ? pathOf(parent) : "") + String(id).padStart(10, "0");
  };
  return lanes.map((lane) => ({ ...lane, path: pathOf(lane.id) })).sort((a, b) => (a.path < b.path ? -1 : 1));
}

function row({ id }, app) {
  const { phenotype = "", generation = 0 } = app.live.cells.get(id) ?? {};
  const [track, total] = [h(".lane-track", { "aria-hidden": "true" }), h("span.num.muted")];
  const name = h(".lane-name", { style: { "--depth": Math.min(generation, 5) } }, cellLink(id, app));
  const element = h(`li.lane.hue-${hueOf(phenotype, app)}`, name, track, total);
  element.refresh = ({ spans, end }) => {
    const percent = (ms) => `${(100 * ms) / (end || 1)}%`;
    redraw(track, [end, spans.length], () => spans.map(({ state, from, to }) =>
      h(`i.${state}`, { style: { left: percent(from), width: percent(to - from) } })));
    total.textContent = duration(spans.reduce((sum, { state, from, to }) => sum + (state === "active" ? to - from : 0), 0));
  };
  return element;
}

function mount(panel, app) {
  let limit = PAGE;
  let chosen = null;
  const picker = h("select", { "aria-label": "Prompt", onchange: () => { chosen = picker.value; app.changed(); } });
  const [axis, list, status] = [h(".lane-axis"), h("ol.lanes"), h(".status")];
  const head = h(".lane.lane-head", h("span", "Cell"), axis, h("span.num", "Worked"));
  const empty = emptyState("Nothing has run yet", "Each cell gets a lane here, showing when it worked and when it waited.");
  const more = h("button.small", { type: "button", onclick: () => { limit += PAGE * 4; app.changed(); } }, "Show more cells");
  const key = h(".lane-key", h("i.active"), "working", h("i.waiting"), "waiting");
  const toolbar = h(".toolbar", picker, key);
  panel.append(toolbar, h(".scroller", head, list, empty, status, more));

  app.watch(panel, () => {
    const { state } = app;
    const prompt = state.prompts.get(chosen) ?? currentPrompt(state);
    keyed(picker, [...state.prompts.values()], ({ id }) => id, ({ id, text }) => h("option", { value: id }, text.slice(0, 80)));
    picker.value = prompt?.id;
    const ready = !prompt || holding(prompt.seq, status, app);
    const running = prompt?.status === "running" && !app.past && !app.config.offline;
    const { lanes, end } = lanesOf(prompt && ready ? app.log.between(prompt.seq, state.seq) : [], prompt?.id, running && Date.now());
    redraw(axis, [end], () => Array.from({ length: TICKS }, (_, at) => h("span", at ? duration((end * at) / TICKS) : "0")));
    keyed(list, byLineage(lanes, state.cells).slice(0, limit), ({ id }) => id, (lane) => row(lane, app));
    toolbar.hidden = !prompt;
    head.hidden = !lanes.length;
    empty.hidden = !ready || lanes.length > 0;
    more.hidden = lanes.length <= limit;
    if (running) app.changed();
  }, 500);
}
