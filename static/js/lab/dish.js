// The ideas on a canvas, as a force graph or as a family tree.
import { drag } from "../../vendor/d3/d3-drag.js";
import { pointer, select } from "../../vendor/d3/d3-selection.js";
import { Camera } from "../monitor/graph/camera.js";
import { arrangeTree, forces, radiusOf, settleIn } from "./layouts.js";

export const HUES = { seed: 0, mutation: 1, crossover: 2 };
const LIVING = ["alive", "champion", "judging"];
const COLOURS = ["ink", "muted", "surface", "line-strong", "hue-0", "hue-1", "hue-2"];
const FRAME_MS = 10;
const BOW = 40;
const still = matchMedia("(prefers-reduced-motion: reduce)");

export class Dish {
  nodes = new Map();
  lineage = new Set();
  view = "population";
  simulation = forces();
  #asked = false;

  constructor(canvas, choose) {
    Object.assign(this, { canvas, choose, pen: canvas.getContext("2d") });
    this.#listen(); // before the camera does, so that dragging an idea does not pan
    this.camera = new Camera(canvas, () => this.redraw());
    new ResizeObserver(() => this.#arrange()).observe(canvas);
    new MutationObserver(() => this.#recolour()).observe(document.documentElement, { attributeFilter: ["data-theme"] });
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#recolour());
    this.#recolour();
  }

  update(ideas, champion) {
    for (const idea of ideas) {
      if (!this.nodes.has(idea.id)) {
        const parents = idea.parents.map((id) => this.nodes.get(id)).filter((parent) => parent?.idea.generation < idea.generation);
        const beside = parents[0] && { x: parents[0].x + 20 * Math.cos(idea.id), y: parents[0].y + 20 * Math.sin(idea.id) };
        this.nodes.set(idea.id, { parents, ...(beside ?? { x: 20 * Math.sqrt(idea.id) * Math.cos(2.4 * idea.id), y: 20 * Math.sqrt(idea.id) * Math.sin(2.4 * idea.id) }) });
      }
      this.nodes.get(idea.id).idea = idea;
    }
    this.champion = this.nodes.get(champion?.id);
    this.lineage = new Set(this.champion ? [this.champion] : []);
    for (const node of this.lineage) node.parents.forEach((parent) => this.lineage.add(parent));
    if (ideas.length) settleIn(this.simulation, [...this.nodes.values()]);
    this.#arrange();
  }

  show(view) {
    this.view = view;
    this.fit();
  }

  mark(id) {
    this.chosen = this.nodes.get(id);
    this.redraw();
  }

  fit() {
    this.camera.fitting = true;
    this.redraw();
  }

  placeOf(node) {
    return this.view === "tree" ? node.place : node;
  }

  redraw() {
    if (!this.#asked) requestAnimationFrame(() => this.#frame());
    this.#asked = true;
  }

  #arrange() {
    const { clientWidth, clientHeight } = this.canvas;
    const byAge = [...this.nodes.values()].sort((one, other) => one.idea.generation - other.idea.generation);
    this.tree = arrangeTree(byAge, clientWidth / Math.max(clientHeight - 150, 1));
    this.redraw();
  }

  /** A canvas cannot read light-dark(), but an element's computed colour has it resolved. */
  #recolour() {
    this.colours = Object.fromEntries(COLOURS.map((name) => {
      this.canvas.style.color = `var(--${name})`;
      return [name, getComputedStyle(this.canvas).color];
    }));
    this.redraw();
  }

  #frame() {
    this.#asked = false;
    const { simulation, canvas } = this;
    const moving = () => this.view === "population" && this.nodes.size > 0 && simulation.alpha() > 0.01;
    const until = performance.now() + (still.matches ? 4 * FRAME_MS : 0);
    if (moving()) do simulation.tick(); while (moving() && performance.now() < until);
    if (this.nodes.size) this.camera.follow(this.#bounds(), canvas.clientWidth, canvas.clientHeight, still.matches || !this.fitted ? 1 : 0.25);
    this.fitted = this.nodes.size > 0;
    this.#paint();
    if (moving()) this.redraw();
  }

  #bounds() {
    let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
    for (const node of this.nodes.values()) {
      const { x, y } = this.placeOf(node);
      [left, top, right, bottom] = [Math.min(left, x), Math.min(top, y), Math.max(right, x), Math.max(bottom, y)];
    }
    return { left: left - 32, top: top - 32, width: right - left + 64, height: bottom - top + 64 };
  }

  #paint() {
    const { canvas, pen, colours } = this;
    const { x, y, k } = this.camera.transform;
    Object.assign(canvas, { width: canvas.clientWidth * devicePixelRatio, height: canvas.clientHeight * devicePixelRatio });
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.transform(k, 0, 0, k, x, y);
    Object.assign(pen, { textAlign: "center", textBaseline: "middle" });
    const nodes = [...this.nodes.values()];
    this.#edges(nodes, colours["line-strong"], Math.min(1, 3 * k) / k, nodes.length > 300 ? 0.25 : 0.5);
    for (const node of nodes) if (!this.lineage.has(node)) this.#idea(node, k);
    this.#edges(this.lineage, colours.ink, (nodes.length > 300 ? 1.25 : 2.25) / k, 0.85);
    for (const node of this.lineage) this.#idea(node, k);
    this.#ring(this.champion, 4, colours.ink, [], k);
    this.#ring(this.chosen, 8, colours.muted, [3 / k, 3 / k], k);
    if (this.view === "tree") this.#generations(k);
  }

  #edges(children, strokeStyle, lineWidth, globalAlpha) {
    const pen = Object.assign(this.pen, { strokeStyle, lineWidth, globalAlpha });
    for (const child of children) {
      pen.beginPath();
      for (const parent of child.parents) {
        const [from, to] = [this.placeOf(parent), this.placeOf(child)];
        pen.moveTo(from.x, from.y);
        // An edge that skips a generation bows, so that it does not seem to lead to an idea on its way.
        const [middle, bow] = [(from.x + to.x) / 2, child.idea.generation - parent.idea.generation > 1 ? BOW : 0];
        if (this.view === "tree") pen.bezierCurveTo(middle, from.y + bow, middle, to.y + bow, to.x, to.y);
        else pen.lineTo(to.x, to.y);
      }
      pen.stroke();
    }
    pen.globalAlpha = 1;
  }

  #circle(node, k, margin = 0) {
    const { x, y } = this.placeOf(node);
    this.pen.beginPath();
    this.pen.arc(x, y, Math.max(radiusOf(node), 1.5 / k) + margin / k, 0, 2 * Math.PI);
  }

  #idea(node, k) {
    const { pen, colours } = this;
    const { id, operator, score, status } = node.idea;
    const [hue, solid] = [colours[`hue-${HUES[operator]}`], score != null && LIVING.includes(status)];
    this.#circle(node, k);
    Object.assign(pen, { fillStyle: colours.surface }).fill();
    if (score == null) Object.assign(pen, { strokeStyle: hue, lineWidth: 1.5 }).stroke();
    else Object.assign(pen, { fillStyle: hue, globalAlpha: solid ? 1 : 0.35 }).fill();
    pen.globalAlpha = 1;
    const size = Math.min(12, (2.6 * radiusOf(node)) / Math.max(String(id).length, 2));
    if (size * k < 7) return;
    Object.assign(pen, { font: `600 ${size}px "Instrument Sans", sans-serif`, fillStyle: solid ? colours.surface : colours.ink });
    pen.fillText(id, this.placeOf(node).x, this.placeOf(node).y + 0.5);
  }

  #ring(node, margin, strokeStyle, dashes, k) {
    if (!node) return;
    this.#circle(node, k, margin);
    Object.assign(this.pen, { strokeStyle, lineWidth: 2 / k }).setLineDash(dashes);
    this.pen.stroke();
  }

  #generations(k) {
    const { gap, top, generations } = this.tree;
    const pen = Object.assign(this.pen, { font: `${12 / k}px "Instrument Sans", sans-serif`, fillStyle: this.colours.muted });
    const every = Math.ceil(26 / (gap * k));
    for (const generation of generations.filter((number) => (number - 1) % every === 0)) {
      pen.fillText(gap * k > 90 ? `Generation ${generation}` : generation, (generation - 1) * gap, top - 8 / k);
    }
  }

  #at(event) {
    const { transform } = this.camera;
    const [x, y] = transform.invert(pointer(event.touches?.[0] ?? event, this.canvas));
    let nearest = { gap: 6 / transform.k };
    for (const node of this.nodes.values()) {
      const gap = Math.hypot(this.placeOf(node).x - x, this.placeOf(node).y - y) - radiusOf(node);
      if (gap < nearest.gap) nearest = { node, gap };
    }
    return nearest.node;
  }

  #listen() {
    const { canvas, simulation } = this;
    select(canvas).call(drag().container(canvas).clickDistance(4)
      .subject(({ sourceEvent, x, y }) => {
        const node = this.view === "population" && this.#at(sourceEvent);
        return node ? { node, x, y } : null;
      })
      .on("drag", ({ subject: { node }, x, y }) => {
        [node.fx, node.fy] = this.camera.transform.invert([x, y]);
        this.camera.fitting = false;
        simulation.alpha(Math.max(simulation.alpha(), 0.3));
        this.redraw();
      }));
    canvas.addEventListener("click", (event) => this.#at(event) && this.choose(this.#at(event).idea.id));
    canvas.addEventListener("pointermove", (event) => {
      const idea = this.#at(event)?.idea;
      canvas.classList.toggle("pointing", Boolean(idea));
      canvas.title = idea ? `#${idea.id}: ${idea.text.slice(0, 160)}` : "";
    });
    canvas.addEventListener("keydown", (event) => {
      const ids = [...this.nodes.keys()].sort((one, other) => one - other);
      const step = (by) => () => ids.length && this.choose(ids.at((ids.indexOf(this.chosen?.idea.id) + by) % ids.length));
      const zoom = (factor) => () => this.camera.zoomBy(factor);
      const keys = { ArrowLeft: step(-1), ArrowUp: step(-1), ArrowRight: step(1), ArrowDown: step(1), "+": zoom(1.4), "=": zoom(1.4), "-": zoom(1 / 1.4), 0: () => this.fit() };
      if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      keys[event.key]();
    });
  }
}
