// The judge's verdicts: a mark on the graph, a fold in the cell panel, a tab, and a card in the chat for quarantined work.
import { fill, h, keyed, redraw } from "../../dom.js";
import { confirmed, toast } from "../../notices.js";
import { addCellSection, addOverlay, addPromptSection, addTab, addWording } from "../extend.js";
import { RADIUS } from "../graph/layout.js";
import { disc, label } from "../graph/paint.js";
import { attempt, cellLink, failure, fold, loading } from "../widgets.js";
import { openArtifact } from "./artifacts.js";

const TYPES = ["verdict", "quarantine_released"];
const PAGE = 100;
const CHECKS = { empty: "empty", repeats_task: "only repeats the task", oversized: "oversized", false_citation: "cites what is not there" };

const faultsOf = (data) => [
  ...[].concat(data.flags ?? []).map((flag) => String(flag).replaceAll("_", " ")),
  ...[].concat(data.checks ?? []).map((check) => CHECKS[check] ?? String(check)),
];
const toneOf = (data) => (data.quarantined ? "bad" : data.warning || data.unjudged || faultsOf(data).length ? "warn" : "ok");

addWording("verdict", {
  group: "Cells", tone: toneOf, note: (data) => toneOf(data) !== "ok",
  say(data) {
    if (data.quarantined) return `had its work quarantined. ${data.reason}`;
    const faults = faultsOf(data).join(", ");
    if (data.quality != null) return `was judged: quality ${data.quality}, intent ${data.intent}${faults && `; ${faults}`}`;
    return data.unjudged ? `went unjudged: ${data.unjudged}` : `failed a check of its answer: ${faults}`;
  },
});
addWording("quarantine_released", { group: "Cells", note: true, say: (data) => `had its work released by ${data.by}` });
addWording("fossils_recalled", { group: "Cells", note: true, say: (data) => `was offered fossils of ${data.phenotypes.join(", ")}` });

/** The page opens on a snapshot without verdicts, so the earlier ones are fetched once. */
class Verdicts {
  #events = [];
  #shown = {};

  constructor(app) {
    this.app = app;
    this.#add(app.log.events);
    app.on("event", (event) => this.#add([event]));
    if (app.config.offline || !app.log.after) return;
    app.source.list(`events/?type=${TYPES}&limit=1000`).then((events) => {
      this.#add(events);
      app.changed();
    }, (error) => toast(`The verdicts did not load. ${error.message}`, "bad"));
  }

  #add(events) {
    const news = events.filter((event) => TYPES.includes(event.type));
    if (news.length) this.#events = [...new Map([...this.#events, ...news].map((event) => [event.seq, event])).values()];
  }

  /** As of the moment shown: `all` in order, each cell's `latest`, and who `released` which cell's work. */
  get now() {
    const { seq } = this.app.state;
    if (this.#shown.seq !== seq || this.#shown.from !== this.#events) {
      const events = this.#events.filter((event) => event.seq <= seq).sort((a, b) => a.seq - b.seq);
      const all = events.filter(({ type }) => type === "verdict");
      const released = new Map(events.filter(({ type }) => type !== "verdict").map(({ cell, data }) => [cell, data.by]));
      this.#shown = { seq, from: this.#events, all, released, latest: new Map(all.map((event) => [event.cell, event])) };
    }
    return this.#shown;
  }
}

let verdicts;
const verdictsOf = (app) => (verdicts ??= new Verdicts(app)).now;

addOverlay({
  order: 20,
  draw({ pen, app, colours, nodeOf, scale }) {
    const { latest, released } = verdictsOf(app);
    for (const [id, { data }] of latest) {
      const [node, tone] = [nodeOf(id), released.has(id) ? "warn" : toneOf(data)];
      if (tone === "ok" || node?.cell.id !== id) continue;
      const [x, y, size] = [node.x + RADIUS * 0.9, node.y - RADIUS * 0.9, scale < 0.5 ? 12 : 8];
      disc(pen, x, y, size + 2, colours.bg);
      disc(pen, x, y, size, colours[tone]);
      label(pen, data.unjudged ? "?" : "!", x, y + size / 2, colours.bg, 700, size * 1.45);
    }
  },
});

function badges(data) {
  const score = (name) => h(`span.badge.${data.warning ? "warn" : "ok"}`, `${name} ${Math.round(data[name])}`);
  return [
    data.quality != null && !data.quarantined && [score("quality"), score("intent")],
    data.unjudged && h("span.badge.warn", "unjudged"),
    faultsOf(data).map((fault) => h(`span.badge.${toneOf(data)}`, fault)),
  ];
}

function describe({ cell, data }, app, ...heading) {
  const worth = `It rated itself ${data.rating}, and was worth ${data.value}.${data.whole === false ? " The judge could read only part of it." : ""}`;
  return h(".verdict.stack.tight", h(".row", heading, badges(data)),
    h("p.small", data.unjudged ? `It earned nothing: ${data.unjudged}` : data.reason),
    data.quarantined ? quarantineControls(cell, app) : !data.unjudged && h("p.help", worth));
}

function quarantineControls(cell, app) {
  const status = h(".row");
  const release = attempt(async () => {
    const question = "Release this work? Every cell can then read its artifacts, and its parent gets its answer.";
    if (await confirmed(question, "Release it")) await app.source.call("POST", `quarantine/${cell}/release/`);
  });
  app.watch(status, () => {
    const by = verdictsOf(app).released.get(cell);
    redraw(status, [by, app.mayAct], () => (by ? h("span.help", `Released by ${by}.`) : [
      app.mayAct && h("button.small", { type: "button", onclick: release }, "Release…"),
      h("span.help", "In quarantine: cells and searches get only the reason."),
    ]));
  });
  return [!app.config.offline && fold("Read what is held", (body) => showHeld(body, cell, app), app), status];
}

/** As plain text, so that a link in it cannot be followed by a slip. */
async function showHeld(body, cell, app) {
  fill(body, loading());
  try {
    const { answer, artifacts } = await app.source.call("GET", `quarantine/${cell}/`);
    const open = (slug) => h("button.link", { type: "button", onclick: () => openArtifact(app, slug) }, slug);
    fill(body, h(".stack.tight", h("pre", { tabindex: 0, role: "group", "aria-label": "The held answer" }, answer),
      artifacts.length > 0 && h("p.row.small", "Held with it:", artifacts.map(open))));
  } catch (error) {
    fill(body, failure(error, () => showHeld(body, cell, app)));
  }
}

addCellSection({
  label: "Verdict",
  order: 5,
  open: true,
  when: (app, cell) => verdictsOf(app).latest.has(cell.id),
  mount(element, app, id) {
    app.watch(element, () => {
      const event = verdictsOf(app).latest.get(id);
      redraw(element, [event?.seq], () => event && describe(event, app));
    });
  },
});

addPromptSection({
  order: 7,
  mount(element, app, promptId) {
    const list = h(".stack.tight.held");
    app.watch(element, () => {
      const held = verdictsOf(app).all.filter(({ prompt, data }) => prompt === promptId && data.quarantined);
      keyed(list, held.slice(0, 10), ({ seq }) => seq, (event) => describe(event, app, cellLink(event.cell, app)));
      redraw(element, [held.length], () => held.length > 0 && [list, held.length > 10 && h("p.help", "The Verdicts tab has the rest.")]);
    }, 400);
  },
});

addTab({
  id: "verdicts",
  label: "Verdicts",
  order: 65,
  when: (app) => verdictsOf(app).all.length > 0,
  count: (app) => verdictsOf(app).all.filter(({ data }) => toneOf(data) !== "ok").length,
  mount(panel, app) {
    let limit = PAGE;
    const only = h("select", { "aria-label": "Which verdicts to show", onchange: () => app.changed() },
      h("option", { value: "" }, "Every verdict"), h("option", { value: "warnings" }, "Only warnings"));
    const list = h(".verdicts");
    const more = h("button.quiet.small", { type: "button", onclick: () => { limit *= 4; app.changed(); } }, "Show earlier verdicts");
    panel.append(h(".toolbar", only),
      h(".scroller", { tabindex: 0, role: "group", "aria-label": "Verdicts, newest first" }, list, more));
    app.watch(panel, () => {
      const wanted = verdictsOf(app).all.filter(({ data }) => !only.value || toneOf(data) !== "ok");
      keyed(list, wanted.slice(-limit).reverse(), ({ seq }) => seq, (event) => describe(event, app, cellLink(event.cell, app)));
      more.hidden = wanted.length <= limit;
    }, 400);
  },
});
