// A tissue's wiring as a picture.
import { fill, h } from "../../dom.js";
import { count } from "../format.js";
import { layOut } from "./layout.js";

const MOST_NODES = 60;
const MOST_EDGES = 200;
const HALF = { node: 19, port: 12 };
const PORTS = ["in", "out"];

export const pair = (from, to) => `${from}→${to}`;
const cut = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);
const sameEdge = (edge) => JSON.stringify([edge.from, edge.to, edge.condition, edge.default, edge.modifier]);

function s(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return fill(element, children);
}

function wordsOf({ condition, default: fallback, modifier }) {
  const sets = Object.entries(modifier?.set_context ?? {}).map(([name, value]) => `set ${name} = ${value}`);
  const changes = [...sets, ...(modifier?.remove_context ?? []).map((name) => `drop ${name}`)].join(", ");
  return [condition ?? (fallback ? "default" : ""), changes].filter(Boolean);
}

/** The condition in a few short lines, and a mark if the edge changes the context. The tooltip has all of it. */
function linesOf({ condition, default: fallback, modifier }) {
  const text = cut(String(condition ?? (fallback ? "default" : "")).replace(/\s+/g, " "), 70);
  const lines = text.match(/\S.{0,16}(?=\s|$)|\S{1,24}/g) ?? [];
  return modifier ? [...lines, "± context"] : lines;
}

/** Of a large graph, the nodes nearest to `focus`. */
function nearest(graph, focus) {
  const names = Object.keys(graph.nodes);
  if (names.length <= MOST_NODES) return new Set(names);
  const neighbours = Map.groupBy(graph.edges.flatMap((edge) => [[edge.from, edge.to], [edge.to, edge.from]]), ([one]) => one);
  const found = new Set(focus.length ? focus.slice(0, MOST_NODES) : ["in"]);
  for (const name of found) for (const [, other] of neighbours.get(name) ?? []) if (found.size < MOST_NODES) found.add(other);
  for (const name of names) if (found.size < MOST_NODES) found.add(name);
  return new Set([...found].filter((name) => Object.hasOwn(graph.nodes, name)));
}

function pathOf(points) {
  const [first, last] = [points[0], points.at(-1)];
  // An edge meets a box off its centre, towards where it goes, so that edges both ways stay apart.
  const rim = (box, other, shift) => ({
    x: box.x + Math.max(-box.width / 3, Math.min(box.width / 3, (other.x - box.x) / 4 + shift)),
    y: box.y + Math.sign(other.y - box.y) * box.half,
  });
  const loop = first === last ? 12 : 0;
  const way = Math.sign(last.y - first.y);
  const through = ({ x, y, reach }) => [{ x, y: y - way * reach }, { x, y: y + way * reach }];
  const stops = [rim(first, points[1], -loop), ...points.slice(1, -1).flatMap(through), rim(last, points.at(-2), loop)];
  const tip = stops.at(-1);
  const down = Math.sign(tip.y - stops.at(-2).y);
  stops[stops.length - 1] = { x: tip.x, y: tip.y - 5 * down };
  const line = stops.map(({ x, y }, at) => {
    const middle = at && (stops[at - 1].y + y) / 2;
    return at ? `C${stops[at - 1].x} ${middle} ${x} ${middle} ${x} ${y}` : `M${x} ${y}`;
  });
  return [line.join(""), `M${tip.x} ${tip.y}l-4 ${-7 * down}h8z`];
}

function drawEdge({ edge, lines, points, label, width, half }, marked) {
  const [line, arrow] = pathOf(points);
  const tag = lines.length > 0 && s("g", { class: "tag", transform: `translate(${label.x} ${label.y})` },
    s("rect", { x: -width / 2, y: -half, width, height: 2 * half, rx: 5 }),
    lines.map((text, at) => s("text", { y: 13 * at - 6.5 * (lines.length - 1) }, text)));
  return s("g", { class: `wire ${marked ? "marked" : ""} ${edge.default ? "fallback" : ""}`, "data-edge": pair(edge.from, edge.to) },
    s("title", {}, [`${edge.from} → ${edge.to}`, ...wordsOf(edge)].join("\n")),
    s("path", { class: "line", d: line }), s("path", { class: "arrow", d: arrow }), tag,
    s("text", { class: "traffic", x: label.x + 5, y: half ? label.y + half + 8 : label.y }));
}

function drawBox({ id, node, x, y, width, half }, marked, onNode) {
  const params = Object.entries(node?.params ?? {}).map(([name, value]) => `${name}: ${JSON.stringify(value)}`);
  const [nameText, phenotypeText] = [cut(id, 24), node && cut(node.phenotype, 28)];
  const box = s("g", { class: `${node ? "node" : "port"} ${marked ? "marked" : ""}`, "data-node": id, transform: `translate(${x} ${y})` },
    node && s("title", {}, [`${id}: ${node.phenotype} (${node.kind})`, ...params].join("\n")),
    node?.kind === "tissue" && s("rect", { x: 3 - width / 2, y: 3 - half, width, height: 2 * half, rx: 10 }),
    s("rect", { x: -width / 2, y: -half, width, height: 2 * half, rx: node ? 10 : half }),
    s("text", { y: node ? -6 : 0 }, nameText),
    node && [" ", s("text", { class: "phenotype", y: 9 }, phenotypeText)]);
  if (node && onNode) {
    // The accessible name must contain the visible text, so that voice control can select the node by it.
    const label = `Node ${nameText} ${phenotypeText}`;
    for (const [name, value] of Object.entries({ tabindex: 0, role: "button", "aria-label": label })) box.setAttribute(name, value);
    box.addEventListener("click", () => onNode(id));
    box.addEventListener("keydown", ({ key }) => key === "Enter" && onNode(id));
  }
  return box;
}

/** `marks` are `{nodes, edges}` to pick out, `focus` the names that a large graph must show, and `onNode(name)` a click. */
export function diagram(graph, { label, marks = { nodes: {}, edges: [] }, focus, onNode }) {
  const shown = nearest(graph, focus ?? [...Object.keys(marks.nodes), ...marks.edges.flatMap((edge) => [edge.from, edge.to])]);
  const [inlet, outlet] = PORTS.map((id) => ({ id, width: 46, half: HALF.port }));
  const boxes = [inlet, ...[...shown].map((id) => {
    const node = graph.nodes[id];
    return { id, node, half: HALF.node, width: 24 + Math.max(44, 7.6 * cut(id, 24).length, 6 * cut(node.phenotype, 28).length) };
  }), outlet];
  const drawn = (name) => shown.has(name) || PORTS.includes(name);
  const links = graph.edges.filter((edge) => drawn(edge.from) && drawn(edge.to)).slice(0, MOST_EDGES).map((edge) => {
    const lines = linesOf(edge);
    const size = { width: Math.max(0, ...lines.map((text) => 10 + 6.1 * text.length)), half: lines.length && 2 + 6.5 * lines.length };
    return { edge, lines, from: edge.from, to: edge.to, ...size };
  });
  const { width, height } = layOut(boxes, links);
  const markedEdges = new Set(marks.edges.map(sameEdge));
  const picture = s("svg", { class: "wiring", viewBox: `0 0 ${width} ${height}`, width, role: "group", "aria-label": label },
    links.map((link) => drawEdge(link, markedEdges.has(sameEdge(link.edge)))),
    boxes.map((box) => drawBox(box, Object.hasOwn(marks.nodes, box.id), onNode)));
  picture.style.setProperty("--natural", `${width}px`);
  const total = Object.keys(graph.nodes).length;
  return [picture, (shown.size < total || links.length < graph.edges.length) && h("p.help.partial",
    `This shows ${shown.size} of ${count(total)} nodes, and ${links.length} of ${count(graph.edges.length)} edges.`)];
}

/** What goes is marked in the first graph, and what comes in the second. */
export function comparison({ before, after, change, summary }) {
  const side = (label, graph, nodes, edges) => h(`figure.${label.toLowerCase()}`, { tabindex: 0 },
    h("figcaption.eyebrow", label), diagram(graph, { label, marks: { nodes, edges } }));
  return h(".comparison.stack.tight",
    h(".sides", side("Before", before, change.removed_nodes, change.removed_edges), side("After", after, change.added_nodes, change.added_edges)),
    summary && h("ul.changes.small", summary.map((line) => h("li", line))));
}
