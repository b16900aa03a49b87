// Where the ideas stand: pushed and pulled by forces, or in columns by generation.
import { forceCollide, forceLink, forceManyBody, forceSimulation, forceX, forceY } from "../../vendor/d3-force/d3-force.js";

const ROW = 52;
const CROWD = 300;

export const radiusOf = ({ idea }) => 7 + 17 * (idea.score ?? 0) ** 2;

/** Stopped: the dish ticks it, once for each frame that it draws. */
export function forces() {
  return forceSimulation().stop()
    .force("link", forceLink().distance(70))
    .force("charge", forceManyBody().strength(-170).theta(1.3))
    .force("collide", forceCollide((node) => radiusOf(node) + 4))
    .force("x", forceX().strength(0.035))
    .force("y", forceY().strength(0.08));
}

export function settleIn(simulation, nodes) {
  const links = nodes.flatMap((node) => node.parents.map((source) => ({ source, target: node })));
  simulation.force("link").links([]);
  simulation.nodes(nodes).force("link").links(links);
  simulation.alphaDecay(nodes.length < CROWD ? 0.025 : 0.05).alpha(Math.max(simulation.alpha(), 0.5));
}

/** Gives each node its `place`, with children near their parents, in a shape that suits the view. */
export function arrangeTree(nodes, aspect) {
  const columns = Map.groupBy(nodes, (node) => node.idea.generation);
  const height = ROW * Math.max(4, ...[...columns.values()].map((column) => column.length));
  const gap = Math.max((height * aspect) / Math.max(columns.size, 2), 80);
  for (const [generation, column] of columns) {
    const pull = new Map(column.map((node) => [node, node.parents.reduce((sum, parent) => sum + parent.place.y, 0) / (node.parents.length || 1)]));
    column.sort((one, other) => pull.get(one) - pull.get(other));
    column.forEach((node, row) => (node.place = { x: (generation - 1) * gap, y: ((row + 0.5) / column.length - 0.5) * height }));
  }
  return { gap, top: -height / 2, generations: [...columns.keys()] };
}
