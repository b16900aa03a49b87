// The graph as it moves: which cells are shown, where each is on its way to, and the loop that draws them.
import { overlays } from "../extend.js";
import { currentPrompt } from "../reducer.js";
import { hueOf } from "../widgets.js";
import { Camera } from "./camera.js";
import { family, place } from "./layout.js";
import { paint, readColours } from "./paint.js";

const EASE_MS = 130;
const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");

export const FILTERS = {
  prompt: { label: "This prompt", keep: (cell, state) => cell.state !== "dead" || cell.id > state.elders },
  living: { label: "Living only", keep: (cell) => cell.state !== "dead" },
  all: { label: "All that lived", keep: () => true },
};

export class Scene {
  nodes = new Map();
  folded = new Set();
  filter = "prompt";
  /** The labelled overlays that are switched on. */
  switchedOn = new Set();
  /** The ids of the cells under the pointer and the keyboard. */
  hovered = null;
  focused = null;
  width = 0;
  #requested = false;
  #drawnAt = 0;

  constructor(canvas, app) {
    Object.assign(this, { canvas, app, pen: canvas.getContext("2d"), colours: readColours(document.body) });
    this.camera = new Camera(canvas, () => this.draw());
    new ResizeObserver(() => this.#resize()).observe(canvas);
    document.addEventListener("themechange", () => {
      this.colours = readColours(document.body);
      this.draw();
    });
    document.fonts.addEventListener("loadingdone", () => this.draw());
  }

  #resize() {
    const first = !this.width;
    [this.width, this.height] = [this.canvas.clientWidth, this.canvas.clientHeight];
    if (!this.width) return;
    this.canvas.width = Math.round(this.width * devicePixelRatio);
    this.canvas.height = Math.round(this.height * devicePixelRatio);
    this.arrange();
    this.#frame(performance.now(), first);
  }

  /** Lays the state out afresh. Cells go on from where they were, and a new one buds from its parent. */
  arrange() {
    if (!this.width) return;
    const { state } = this.app;
    const keep = (cell) => cell.id === this.app.selected || FILTERS[this.filter].keep(cell, state);
    // The stage's width, not the canvas's: opening the cell panel must not rearrange what was just clicked.
    const room = this.canvas.closest(".stage").clientWidth;
    const { nodes, bounds } = place(family(state.cells, keep, this.folded), room, this.height);
    for (const node of nodes) {
      const from = this.nodes.get(node.cell.id) ?? { ...(node.parent ?? node), grown: 0 };
      Object.assign(node, { goalX: node.x, goalY: node.y, x: from.x, y: from.y, grown: from.grown, hue: hueOf(node.cell.phenotype, this.app) });
    }
    this.nodes = new Map(nodes.map((node) => [node.cell.id, node]));
    this.bounds = bounds;
    const prompt = currentPrompt(state);
    this.fullEnergy = prompt?.limits.energy_budget || 1;
    this.working = prompt?.status === "running";
    this.draw();
  }

  /** A cell's node, or that of the ancestor that it is folded into. */
  nodeOf(id) {
    let cell = this.app.state.cells.get(id);
    while (cell && !this.nodes.has(cell.id)) cell = cell.parent < cell.id ? this.app.state.cells.get(cell.parent) : null;
    return this.nodes.get(cell?.id);
  }

  toggleFold(id) {
    if (!this.folded.delete(id)) this.folded.add(id);
    this.arrange();
  }

  draw() {
    if (this.#requested) return;
    this.#requested = true;
    requestAnimationFrame((now) => {
      this.#requested = false;
      if (this.width) this.#frame(now);
    });
  }

  #frame(now, atOnce = false) {
    const { pen, app, colours, camera, width, height } = this;
    const still = reducedMotion.matches;
    const share = still || atOnce ? 1 : 1 - Math.exp(-Math.max(Math.min(now - this.#drawnAt, 100), 1) / EASE_MS);
    this.#drawnAt = now;
    let moving = this.working && !still;
    for (const node of this.nodes.values()) {
      node.x += (node.goalX - node.x) * share;
      node.y += (node.goalY - node.y) * share;
      node.grown += (1 - node.grown) * share;
      moving ||= Math.abs(node.goalX - node.x) + Math.abs(node.goalY - node.y) > 0.3 || node.grown < 0.995;
    }
    camera.follow(this.bounds, width, height, share);

    const { k, x, y } = camera.transform;
    const ratio = this.canvas.width / width;
    pen.resetTransform();
    pen.clearRect(0, 0, this.canvas.width, this.canvas.height);
    pen.setTransform(k * ratio, 0, 0, k * ratio, x * ratio, y * ratio);
    const frame = { pen, app, colours, now, still, scale: k, nodeOf: (id) => this.nodeOf(id) };
    paint(frame, {
      nodes: [...this.nodes.values()],
      box: { left: -x / k, top: -y / k, right: (width - x) / k, bottom: (height - y) / k },
      fullEnergy: this.fullEnergy,
      marked: [app.selected, this.hovered, this.focused].map((id) => this.nodes.get(id)).filter(Boolean),
    });
    for (const overlay of overlays) {
      if (overlay.label && !this.switchedOn.has(overlay)) continue;
      pen.save();
      if (overlay.draw(frame)) moving = true;
      pen.restore();
    }
    if (moving) this.draw();
  }
}
