// The Cells tab: the graph, with its census, controls and the latest events.
import { emptyState, h, iconButton, keyed, redraw } from "../../dom.js";
import { addTab, overlays } from "../extend.js";
import { count } from "../format.js";
import { KEYS, describe, listen } from "../graph/input.js";
import { FILTERS, Scene } from "../graph/scene.js";
import { STATE_NAMES, eventLine } from "../wording.js";

const TICKER_LINES = 3;

addTab({ id: "cells", label: "Cells", order: 10, mount });

function mount(panel, app) {
  const canvas = h("canvas", { tabindex: 0, role: "application", "aria-label": `The graph of cells. ${KEYS}` });
  const [caption, speech] = [h("p.caption", { "aria-hidden": "true" }), h("p.sr-only", { role: "status" })];
  const census = h("ul.census", { "aria-label": "Cells by state" });
  const ticker = h("ol.events.ticker", { inert: true });
  const empty = emptyState("Room to grow", "The root cell wakes at the first prompt. Its team will appear here.");
  const scene = (canvas.scene = new Scene(canvas, app));
  const switches = h("span.row");
  panel.classList.add("graph");
  panel.append(canvas, empty, census, toolsOf(scene, switches), ticker, caption, speech);
  listen(scene, speech, app);

  app.watch(panel, () => {
    const { cells, seq } = app.state;
    scene.arrange();
    const pointed = scene.nodes.get(scene.hovered ?? scene.focused);
    caption.textContent = pointed ? describe(pointed) : "";
    panel.classList.toggle("unborn", !cells.size);
    empty.hidden = cells.size > 0;
    const tally = Object.fromEntries(Object.keys(STATE_NAMES).map((state) => [state, 0]));
    for (const cell of cells.values()) tally[cell.state] += 1;
    redraw(census, Object.values(tally), () => Object.entries(STATE_NAMES).map(([state, word]) =>
      tally[state] > 0 && h("li", { "data-state": state }, h("b.num", count(tally[state])), ` ${word}`)));
    keyed(switches, overlays.filter((overlay) => overlay.label && (overlay.when?.(app) ?? true)), (overlay) => overlay, (overlay) => switchOf(overlay, scene));
    const latest = scene.working || app.past ? app.log.between(seq - TICKER_LINES + 1, seq) : [];
    keyed(ticker, latest, (event) => event.seq, (event) => eventLine(event, app));
  });
}

function toolsOf(scene, switches) {
  const filter = h("select", {
    "aria-label": "Which cells to show",
    onchange: () => {
      scene.filter = filter.value;
      scene.arrange();
    },
  }, Object.entries(FILTERS).map(([value, { label }]) => h("option", { value }, label)));
  return h(".graph-tools", switches, filter,
    iconButton("minus", "Zoom out", () => scene.camera.zoomBy(1 / 1.4)),
    iconButton("plus", "Zoom in", () => scene.camera.zoomBy(1.4)),
    iconButton("fit", "Fit to the view", () => {
      scene.camera.fitting = true;
      scene.draw();
    }));
}

function switchOf(overlay, scene) {
  return h("button.quiet.small", {
    type: "button",
    "aria-pressed": "false",
    onclick: ({ currentTarget }) => {
      if (!scene.switchedOn.delete(overlay)) scene.switchedOn.add(overlay);
      currentTarget.ariaPressed = String(scene.switchedOn.has(overlay));
      scene.draw();
    },
  }, overlay.label);
}
