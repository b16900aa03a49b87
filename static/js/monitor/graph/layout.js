// Places cells by lineage: each family hangs beneath its parent, one generation to a row.
// A family too wide for one row wraps into a colony, so that a thousand siblings stay a shape that fits a screen.

export const RADIUS = 24;
const COLUMN = 124;
const ROW = 156;
const COLONY_ROW = 120;
const COLONY_MARGIN = 18;

/** The cells to show, as nodes `{cell, parent, children, hiddenBelow}`. `keep(cell)` filters; `folded` holds ids. */
export function family(cells, keep, folded) {
  const nodes = new Map();
  const top = { children: [] };
  for (const cell of cells.values()) nodes.set(cell.id, { cell, children: [], descendants: 0, kept: keep(cell) });
  // A parent is always older than its child, so going from the youngest settles each node before its parent.
  for (const node of [...nodes.values()].reverse()) {
    node.children.reverse();
    if (folded.has(node.cell.id)) [node.hiddenBelow, node.children] = [node.descendants, []];
    if (!node.kept) continue;
    node.parent = node.cell.parent < node.cell.id ? nodes.get(node.cell.parent) : undefined;
    (node.parent ?? top).children.push(node);
    if (node.parent) Object.assign(node.parent, { kept: true, descendants: node.parent.descendants + node.descendants + 1 });
  }
  top.children.reverse();
  return top;
}

/** Gives each node `x`, `y` and perhaps a `colony` box, for a view of this shape. Returns the nodes and their bounds. */
export function place(top, viewWidth, viewHeight) {
  const aspect = viewWidth / viewHeight;
  const oneRow = Math.max(viewWidth * 1.7, 5 * COLUMN);
  const nodes = [];

  function measure(node) {
    node.children.forEach(measure);
    const area = node.children.reduce((sum, child) => sum + child.width * child.height, 0);
    const widest = Math.max(oneRow, Math.sqrt(area * aspect) * 1.1);
    const total = node.children.reduce((sum, child) => sum + child.width, 0);
    const limit = total <= widest ? total : Math.sqrt(area * Math.max(aspect, 1)) * 1.2;
    node.rows = [];
    for (const child of node.children) {
      if (!node.rows.length || node.rows.at(-1).width + child.width > limit) node.rows.push({ members: [], width: 0, height: 0 });
      const row = node.rows.at(-1);
      row.members.push(child);
      row.width += child.width;
      row.height = Math.max(row.height, child.height);
    }
    node.margin = node.rows.length > 1 ? COLONY_MARGIN : 0;
    node.inner = { width: Math.max(COLUMN, ...node.rows.map((row) => row.width)), height: node.rows.reduce((sum, row) => sum + row.height, 0) };
    node.width = node.inner.width + 2 * node.margin;
    node.height = node.rows.length ? ROW + node.inner.height + 2 * node.margin : COLONY_ROW;
  }

  function put(node, x, y) {
    Object.assign(node, { x, y });
    if (node.cell) nodes.push(node);
    let rowY = y + ROW + node.margin;
    const colonyTop = rowY - RADIUS - COLONY_MARGIN;
    if (node.margin) node.colony = { dx: -node.inner.width / 2, dy: colonyTop - y, width: node.inner.width, height: node.inner.height + COLONY_MARGIN };
    for (const row of node.rows) {
      let left = x - row.width / 2;
      for (const child of row.members) {
        put(child, left + child.width / 2, rowY);
        left += child.width;
      }
      rowY += row.height;
    }
  }

  measure(top);
  put(top, 0, -ROW);
  return { nodes, bounds: { left: -top.width / 2, top: -RADIUS - 16, width: top.width, height: Math.max(top.height - ROW, COLONY_ROW) } };
}

/** The curve from one node to another, as the four points of a Bézier. Between relatives it is their edge. */
export function curve(from, to) {
  if (from.parent === to) return curve(to, from).reverse();
  if (to.parent !== from) {
    const lift = Math.min(from.y, to.y) - 70;
    return [[from.x, from.y], [from.x, lift], [to.x, lift], [to.x, to.y]];
  }
  const [start, end] = [from.y + RADIUS + 53, to.y - RADIUS - 7];
  const middle = (start + end) / 2;
  return [[from.x, start], [from.x, middle + 6], [to.x, middle - 6], [to.x, end]];
}

export function along([a, b, c, d], t) {
  const u = 1 - t;
  return [0, 1].map((axis) => u * u * u * a[axis] + 3 * u * u * t * b[axis] + 3 * u * t * t * c[axis] + t * t * t * d[axis]);
}
