// The chart of best, mean and worst fitness by generation.
import { fill } from "../dom.js";

const SERIES = { worst: 7, mean: 3, best: 0 };
const MOST_LABELS = 10;

function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const pair of Object.entries(attributes)) element.setAttribute(...pair);
  return fill(element, children);
}

export function drawFitness(svg, generations, planned) {
  const floor = Math.min(Math.floor(Math.min(0.8, ...generations.map(({ worst }) => worst)) * 5), generations.length ? 4 : 0);
  const x = (generation) => `${planned > 1 ? (100 * (generation - 1)) / (planned - 1) : 50}%`;
  const y = (score) => `${(100 * (5 - 5 * score)) / (5 - floor)}%`;
  const levels = Array.from({ length: 6 - floor }, (_, step) => (floor + step) / 5);
  const every = Math.ceil(planned / MOST_LABELS);
  const labels = Array.from({ length: Math.ceil(planned / every) }, (_, step) => 1 + step * every);
  const last = generations.at(-1);
  svg.ariaLabel = last ? `After generation ${last.generation}: best ${last.best.toFixed(2)}, mean ${last.mean.toFixed(2)}, worst ${last.worst.toFixed(2)}.` : "No generation has ended yet.";
  fill(svg,
    levels.map((level) => [
      shape("line", { class: "rule", x1: 0, x2: "100%", y1: y(level), y2: y(level) }),
      shape("text", { class: "y-tick", x: -10, y: y(level) }, level.toFixed(1)),
    ]),
    labels.map((generation) => shape("text", { class: "x-tick", x: x(generation), y: "100%", dy: 20 }, generation)),
    Object.entries(SERIES).map(([name, hue]) => shape("g", { class: `series hue-${hue}` },
      generations.slice(1).map((to, at) => shape("line", { x1: x(generations[at].generation), y1: y(generations[at][name]), x2: x(to.generation), y2: y(to[name]) })),
      (planned > 40 ? generations.slice(-1) : generations).map((each) => shape("circle", { cx: x(each.generation), cy: y(each[name]), r: 4.5 },
        shape("title", {}, `Generation ${each.generation}: ${name} ${each[name].toFixed(2)}`))))));
}
