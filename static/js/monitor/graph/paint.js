// Draws the cells on a canvas. Far away they are dots; close up they have a membrane, an energy ring and a label.
import { h } from "../../dom.js";
import { count, energy } from "../format.js";
import { HUES } from "../widgets.js";
import { diedBadly } from "../wording.js";
import { RADIUS, curve } from "./layout.js";

const TURN = 2 * Math.PI;
const DETAIL_SCALE = 0.42;
const FONT = '"Instrument Sans", system-ui, sans-serif';
const DOT_ALPHA = { active: 1, waiting: 0.55, idle: 0.4, hibernating: 0.4, dead: 0.24 };
const TOKENS = ["ink", "muted", "surface", "line", "line-strong", "accent", "warn", "bad", "info", "bg"];

/** The theme's colours by token, and the phenotypes' under `hues`. A canvas cannot read CSS variables itself. */
export function readColours(within) {
  const read = (token) => {
    const probe = within.appendChild(h("i", { style: { color: `var(--${token})` } }));
    const { color } = getComputedStyle(probe);
    probe.remove();
    return color;
  };
  return { ...Object.fromEntries(TOKENS.map((token) => [token, read(token)])), hues: Array.from({ length: HUES }, (_, at) => read(`hue-${at}`)) };
}

export function trace(pen, [start, ...rest]) {
  pen.moveTo(...start);
  pen.bezierCurveTo(...rest.flat());
}

export function disc(pen, x, y, radius, colour, alpha = 1) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, TURN);
  pen.fillStyle = colour;
  pen.globalAlpha = alpha;
  pen.fill();
}

function ring(pen, x, y, radius, colour, width, alpha = 1, share = 1) {
  pen.beginPath();
  pen.arc(x, y, radius, -TURN / 4, TURN * (share - 0.25));
  Object.assign(pen, { strokeStyle: colour, lineWidth: width, globalAlpha: alpha });
  pen.stroke();
}

export function label(pen, text, x, y, colour, weight = 400, size = 11.5) {
  Object.assign(pen, { font: `${weight} ${size}px ${FONT}`, fillStyle: colour, textAlign: "center" });
  pen.fillText(text, x, y);
}

/** `scene` is `{nodes, box (what is in view), fullEnergy, marked (the nodes to ring)}`. */
export function paint(frame, { nodes, box, fullEnergy, marked }) {
  const { pen, colours, scale } = frame;
  const inView = ({ x, y }) => x > box.left - 70 && x < box.right + 70 && y > box.top - 80 && y < box.bottom + 40;
  Object.assign(pen, { lineCap: "round", lineJoin: "round", wordSpacing: "1px", textRendering: "geometricPrecision" });
  for (const node of nodes) lineage(frame, node);
  for (const node of marked) {
    for (let child = node; child.parent; child = child.parent) {
      if (!child.parent.colony) edge(frame, curve(child.parent, child), colours.hues[child.hue], 1, 2);
    }
  }
  for (const node of nodes) if (inView(node)) (scale < DETAIL_SCALE ? dot : closeUp)(frame, node, fullEnergy);
  for (const node of marked) ring(pen, node.x, node.y, RADIUS + 10, colours.ink, 1.5 / Math.min(scale, 1));
  pen.globalAlpha = 1;
}

function edge({ pen, scale }, points, colour, alpha, width = 1.25) {
  pen.beginPath();
  trace(pen, points);
  Object.assign(pen, { strokeStyle: colour, globalAlpha: alpha, lineWidth: Math.max(width, (width * 0.7) / scale) });
  pen.stroke();
}

function lineage(frame, node) {
  const { pen, colours } = frame;
  const alive = node.cell.state !== "dead";
  if (node.parent && !node.parent.colony) {
    edge(frame, curve(node.parent, node), colours.hues[node.hue], (alive ? 0.6 : 0.4) * node.grown);
  }
  // In a colony, a tint tells one family from the next.
  if (node.parent?.colony && node.children.length) {
    pen.beginPath();
    pen.roundRect(node.x - node.width / 2 + 5, node.y - RADIUS - 12, node.width - 10, node.height - 8, 32);
    Object.assign(pen, { fillStyle: colours.hues[node.hue], globalAlpha: 0.07 });
    pen.fill();
  }
  if (!node.colony) return;
  const { dx, dy, width, height } = node.colony;
  edge(frame, curve(node, { parent: node, x: node.x, y: node.y + dy + RADIUS + 7 }), colours.hues[node.hue], 0.6);
  pen.beginPath();
  pen.roundRect(node.x + dx, node.y + dy, width, height, 44);
  pen.globalAlpha = 0.35;
  pen.stroke();
}

function dot({ pen, colours, now, still }, node) {
  const { state, cause, id } = node.cell;
  const beat = state === "active" && !still ? 1 + 0.12 * Math.sin(now / 260 + id) : 1;
  const failed = diedBadly(cause);
  disc(pen, node.x, node.y, RADIUS * 1.25 * node.grown * beat, failed ? colours.bad : colours.hues[node.hue], failed ? 0.6 : DOT_ALPHA[state]);
}

/** Each cell has its own slightly uneven outline, which ripples while it works. */
function membrane(pen, { x, y, cell }, radius, time, unevenness) {
  pen.beginPath();
  for (let step = 0; step < 28; step++) {
    const angle = (step / 28) * TURN;
    const reach = radius * (1 + unevenness * (Math.sin(3 * angle + cell.id * 2.1 + time) + 0.7 * Math.sin(2 * angle + cell.id - time * 1.3)));
    pen.lineTo(x + reach * Math.cos(angle), y + reach * Math.sin(angle));
  }
  pen.closePath();
}

function closeUp({ pen, colours, now, still, scale }, node, fullEnergy) {
  const { x, y, cell, grown } = node;
  const [active, dead, failed] = [cell.state === "active", cell.state === "dead", diedBadly(cell.cause)];
  const hue = failed ? colours.bad : colours.hues[node.hue];
  const time = active && !still ? now / 420 : 0;
  const radius = RADIUS * grown;

  if (active) disc(pen, x, y, radius + 11 + 2.5 * Math.sin(time * 1.4 + cell.id), hue, 0.1);
  membrane(pen, node, radius - 3, time, active ? 0.04 : 0.02);
  Object.assign(pen, { fillStyle: hue, strokeStyle: hue, globalAlpha: active ? 0.42 : dead ? 0.1 : 0.17 });
  pen.fill();
  Object.assign(pen, { globalAlpha: dead ? 0.85 : 1, lineWidth: cell.state === "hibernating" ? 4.5 : 1.6 });
  pen.setLineDash(dead ? [0.5, 4.5] : cell.state === "waiting" ? [6, 4.5] : []);
  pen.stroke();
  pen.setLineDash([]);

  if (failed) {
    pen.globalAlpha = 1;
    label(pen, "×", x, y + 7, hue, 500, 22);
  } else {
    const drift = [Math.cos(cell.id * 2.4 + time * 0.6), Math.sin(cell.id * 2.4 + time * 0.5)];
    disc(pen, x + 3.5 * drift[0], y + 3.5 * drift[1], (dead ? 5 : 7) * grown, hue, dead ? 0.55 : 1);
  }
  if (!dead) {
    ring(pen, x, y, radius + 3.5, hue, 2.5, 0.15);
    if (cell.energy > 0) ring(pen, x, y, radius + 3.5, hue, 2.5, 1, Math.min(Math.sqrt(cell.energy / fullEnergy), 1));
  }

  // As the view draws back the label grows and says less, to stay legible.
  const large = scale < 0.65 ? 1.3 : scale < 0.85 ? 1.15 : 1;
  const room = Math.floor(18 / large);
  const name = cell.phenotype.length > room + 1 ? `${cell.phenotype.slice(0, room)}…` : cell.phenotype;
  const ending = failed || cell.cause === "cancelled" ? cell.cause : "ended";
  const status = dead ? ending : energy(Math.floor(cell.energy)) + (large < 1.2 ? " energy" : "");
  pen.globalAlpha = grown;
  label(pen, name, x, y + RADIUS + 13 + 12 * large, dead ? colours.muted : colours.ink, 600, 12.5 * large);
  label(pen, `#${cell.id} · ${status}`, x, y + RADIUS + 13 + 27 * large, colours.muted, 400, 11.5 * large);
  if (node.children.length || node.hiddenBelow) handle(pen, colours, node);
}

/** Where a click folds or unfolds the subtree. */
export const handleOf = ({ x, y }) => [x + RADIUS + 20, y + 10];

function handle(pen, colours, node) {
  const [x, y] = handleOf(node);
  const text = node.hiddenBelow ? `+${count(node.hiddenBelow)}` : "−";
  pen.beginPath();
  pen.roundRect(x - 8, y - 8, 9 + 7 * text.length, 16, 8);
  Object.assign(pen, { fillStyle: node.hiddenBelow ? colours.ink : colours.surface, strokeStyle: colours.line, lineWidth: 1 });
  pen.fill();
  pen.stroke();
  label(pen, text, x + 3.5 * (text.length - 1), y + 4, node.hiddenBelow ? colours.surface : colours.muted, 600, 11);
}
