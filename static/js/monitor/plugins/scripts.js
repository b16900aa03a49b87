// Scripts on the graph: how far each has come, and who read or messaged whom.
import { addOverlay, addWording } from "../extend.js";
import { plural } from "../format.js";
import { RADIUS, along } from "../graph/layout.js";
import { label, trace } from "../graph/paint.js";
import { currentPrompt } from "../reducer.js";

const BAR = 56;
const LONGEST_MESSAGE = 26;
const FETCHED_FOR_PROGRESS = 300;
const FETCHED_FOR_LINKS = 20_000;
const STYLES = { read: { colour: "accent", dash: [], lift: 34 }, messaged: { colour: "info", dash: [5, 5], lift: 58 } };

addWording("genesis_plan", {
  group: "Cells",
  note: true,
  say: ({ gatherers, synthesisers }) => `planned ${plural(gatherers.length, "gatherer")} and ${plural(synthesisers.length, "synthesiser")}`,
});
addWording("genesis_inputs", { group: "Signals", say: ({ agent, sources }) => `gave ${agent} the outputs of ${sources.join(", ")}` });
addWording("genesis_mend", { group: "Cells", note: true, tone: "warn", say: ({ agent, detail }) => `sent the code of ${agent} back to the model: ${detail}` });
addWording("genesis_request", {
  group: "Cells",
  note: true,
  say: ({ agent, text, granted, why }) => `${granted ? "granted" : "refused"} ${agent} a sub-agent for “${text}”. ${why}`,
});

/** What the events of the prompt on show add up to. It is read on from where it stopped. */
class Story {
  progress = new Map();
  links = new Map();
  #authors = new Map();
  #children = new Map();
  #promised = new Map();

  constructor(first) {
    [this.first, this.next] = [first, first];
  }

  #link(how, from, to) {
    if (from && to && from !== to) this.links.set(`${how} ${from} ${to}`, { how, from, to });
  }

  hear({ type, cell, data }) {
    if (type === "progress" && data.percent != null) this.progress.set(cell, data);
    else if (type === "cell_state" && data.state === "idle") this.progress.delete(cell);
    else if (type === "artifact_put") this.#authors.set(data.slug, cell);
    else if (type === "tool_call" && data.tool === "artifact_get" && !data.refused) {
      this.#link("read", this.#authors.get(/(?:^|, )slug: ([^,]+)/.exec(data.arguments)?.[1]), cell);
    } else if (type === "signal" && /^phenotype\.|\.message$/.test(data.subject)) this.#link("messaged", data.from, cell);
    else if (type === "genesis_inputs") this.#promised.set(`${cell} ${data.agent}`, [data.sources].flat());
    else if (type === "cell_spawned") {
      const name = `${data.parent} ${data.phenotype}`;
      for (const source of this.#promised.get(name) ?? []) this.#link("read", this.#children.get(`${data.parent} ${source}`), cell);
      this.#promised.delete(name);
      this.#children.set(name, cell);
    }
  }
}

let story = null;
let fetchedFrom = null;

/** A page may have been opened after the events that matter, so the last `depth` of the prompt's are fetched. */
function storyOf(app, depth) {
  const { seq } = app.state;
  const wanted = Math.max(currentPrompt(app.state)?.seq ?? 1, seq - depth);
  if (depth && !app.log.holds(wanted) && fetchedFrom !== app.log.after) {
    fetchedFrom = app.log.after;
    app.log.reach(wanted).catch(() => {});
  }
  const first = Math.max(currentPrompt(app.state)?.seq ?? 1, app.log.after + 1);
  if (story?.first !== first || story.next > seq + 1) story = new Story(first);
  for (const event of app.log.between(story.next, seq)) story.hear(event);
  story.next = Math.max(story.next, seq + 1);
  return story;
}

/** A label that stays legible where it lies on an edge. */
function caption(pen, colours, text, x, y, colour, weight) {
  label(pen, "", x, y, colour, weight, 11);
  Object.assign(pen, { strokeStyle: colours.bg, lineWidth: 4, globalAlpha: 1 });
  pen.strokeText(text, x, y);
  pen.fillText(text, x, y);
}

addOverlay({
  draw({ pen, app, colours, scale, nodeOf }) {
    const running = currentPrompt(app.state)?.status === "running";
    for (const [id, { percent, text }] of storyOf(app, running ? FETCHED_FOR_PROGRESS : 0).progress) {
      const node = nodeOf(id);
      if (node?.cell.id !== id || !["active", "waiting"].includes(node.cell.state)) continue;
      const [left, top] = [node.x + RADIUS + 12, node.y - RADIUS + 8];
      for (const [width, alpha] of [[BAR, 0.2], [(BAR * percent) / 100, 1]]) {
        pen.beginPath();
        pen.roundRect(left, top, width, 5, 2.5);
        Object.assign(pen, { fillStyle: colours.hues[node.hue], globalAlpha: alpha });
        pen.fill();
      }
      if (scale < 0.6) continue;
      label(pen, `${Math.round(percent)}%`, left + BAR / 2, top - 5, colours.ink, 600, 11);
      const room = node.parent?.children.length > 1 ? 18 : LONGEST_MESSAGE;
      const message = String(text ?? "");
      caption(pen, colours, message.length > room ? `${message.slice(0, room - 1)}…` : message, node.x, node.y - RADIUS - 16, colours.muted, 400);
    }
  },
});

/** An arc that ends at the edge of the cell that the words went to. Between siblings it passes above their row. */
function arc(from, to, lift) {
  const length = Math.hypot(to.x - from.x, to.y - from.y);
  const side = (to.x >= from.x ? 1 : -1) * (lift + length / 8) / length;
  const bend = [(from.x + to.x) / 2 + (to.y - from.y) * side, (from.y + to.y) / 2 - (to.x - from.x) * side];
  const rim = ({ x, y }) => {
    const share = (RADIUS + 7) / Math.hypot(bend[0] - x, bend[1] - y);
    return [x + (bend[0] - x) * share, y + (bend[1] - y) * share];
  };
  return [rim(from), bend, bend, rim(to)];
}

addOverlay({
  label: "Who read whom",
  when: (app) => app.state.cells.size > 1,
  draw({ pen, app, colours, scale, nodeOf }) {
    const shown = [...storyOf(app, FETCHED_FOR_LINKS).links.values()].filter(({ from, to }) => [null, from, to].includes(app.selected));
    for (const link of shown) {
      const [from, to, { colour, dash, lift }] = [nodeOf(link.from), nodeOf(link.to), STYLES[link.how]];
      if (!from || !to || from === to) continue;
      const points = arc(from, to, lift);
      const [[x, y], [beforeX, beforeY]] = [points[3], points[2]];
      const angle = Math.atan2(y - beforeY, x - beforeX);
      Object.assign(pen, { strokeStyle: colours[colour], lineWidth: 1.6 / Math.min(scale, 1), globalAlpha: 0.9 });
      pen.setLineDash(dash);
      pen.beginPath();
      trace(pen, points);
      pen.stroke();
      pen.setLineDash([]);
      pen.beginPath();
      for (const turn of [-0.45, 0.45]) {
        pen.moveTo(x, y);
        pen.lineTo(x - 9 * Math.cos(angle + turn), y - 9 * Math.sin(angle + turn));
      }
      pen.stroke();
      const [labelX, labelY] = along(points, 0.5);
      if (shown.length <= 8) caption(pen, colours, link.how === "read" ? "read by" : "messaged", labelX, labelY - 5, colours[colour], 600);
    }
  },
});
