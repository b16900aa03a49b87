// A prompt's signals, from its events, and the path of one of them.
import { h, redraw } from "../../dom.js";
import { count, plural } from "../format.js";
import { pair } from "./diagram.js";

const MOST_ENDS = 100;
const MOST_HOPS = 200;

export const within = (scope, name) => (scope ? `${scope}/${name}` : name);

/** Takes in events as they come, and starts again for another prompt or an earlier moment. */
export class Hops {
  update(app, prompt) {
    if (!this.version || this.prompt !== prompt?.id || this.seq > app.state.seq) {
      Object.assign(this, { prompt: prompt?.id, seq: prompt?.seq ?? 0, byId: new Map(), ends: new Set(), traffic: new Map(), cells: new Map() });
      this.version = {};
    }
    if (!prompt || !app.log.holds(prompt.seq)) return;
    for (const event of app.log.between(this.seq + 1, app.state.seq)) if (event.prompt === prompt.id && event.data.wire) this.#add(event);
    this.seq = app.state.seq;
  }

  #add({ type, seq, cell, data: { wire, text, code, detail } }) {
    const hop = { ...wire, seq, text, code, detail, scope: String(wire.scope ?? "") };
    this.ends.delete(this.byId.get(wire.cause));
    this.ends.delete(this.byId.get(wire.id));
    this.ends.add(hop);
    if (wire.id != null) this.byId.set(wire.id, hop);
    if (type === "signal") {
      const edge = within(hop.scope, pair(wire.from, wire.to));
      this.traffic.set(edge, (this.traffic.get(edge) ?? 0) + 1);
      if (wire.to !== "out") this.cells.set(within(hop.scope, wire.to), cell);
    }
    this.version = {};
  }

  /** From where it entered to this hop. */
  pathTo(end) {
    const path = new Set();
    for (let hop = end; hop && !path.has(hop); hop = this.byId.get(hop.cause)) path.add(hop);
    return [...path].reverse();
  }
}

export function values(label, given) {
  const entries = Object.entries(given ?? {});
  return entries.length > 0 && h("p.values", h("span.muted", label), entries.map(([name, value]) => [" ", h("code", `${name}: ${JSON.stringify(value)}`)]));
}

export function whereabouts({ scope, from, to }) {
  return [scope && h("span.muted", `${scope}: `), h("strong", to ? `${from} → ${to}` : `from ${from}`)];
}

function step(hop, number) {
  return h(`li.${hop.code ? "dead" : ""}`, { value: number },
    h("p.row.between", h("span", whereabouts(hop)), h("span.badge.num", `ttl ${hop.ttl}`)),
    h("p.carried", hop.text), values("hop", hop.hop), values("context", hop.context),
    hop.code && h("p.notice.bad", h("strong", hop.code), " ", hop.detail));
}

/** Shows one signal, and gives its path. `view.signal` is the chosen one's event; without one it is the newest. */
export function showTrace(element, hops, view, app) {
  const ends = [...hops.ends].slice(-MOST_ENDS);
  const chosen = [...hops.ends].find((hop) => hop.seq === view.signal) ?? ends.findLast((hop) => hop.to === "out" && !hop.scope) ?? ends.at(-1);
  const path = hops.pathTo(chosen);
  if (element.querySelector("select:focus") && element.inputs[1] === chosen) return path;
  redraw(element, [hops.version, chosen], () => {
    if (!chosen) return h("p.help", "Send a prompt, and each signal's path shows here, hop by hop.");
    const words = (hop) => `${hop.code ?? (hop.to === "out" ? "reached out" : `at ${within(hop.scope, hop.to)}`)}: ${String(hop.text).slice(0, 50)}`;
    const choose = ({ target }) => {
      view.signal = Number(target.value);
      app.changed();
    };
    const skipped = Math.max(path.length - MOST_HOPS, 0);
    return [
      hops.ends.size > 1 && h("select", { "aria-label": "Signal", onchange: choose },
        [...new Set([...ends, chosen])].map((hop) => h("option", { value: hop.seq, selected: hop === chosen }, words(hop)))),
      h("p.help", plural(path.length, "hop"), skipped > 0 && `, of which these are the last ${count(MOST_HOPS)}`),
      h("ol.trace", { "aria-label": "Hops" }, path.slice(skipped).map((hop, at) => step(hop, skipped + at + 1))),
    ];
  });
  return path;
}
