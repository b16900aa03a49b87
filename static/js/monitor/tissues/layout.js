// Places a graph in layers from top to bottom. An edge gets a bend in each layer that it crosses; one holds its label.

const GAP = 14;
const ROW_GAP = 16;
const STEEPNESS = 0.14;
const MARGIN = 26;
const SWEEPS = 6;

/** `boxes` are `{id, width, half}`, with half their height, and `links` add `from` and `to`. Gives the boxes `x` and `y`, and the links `points` and `label`. */
export function layOut(boxes, links) {
  const byId = new Map(boxes.map((box) => [box.id, Object.assign(box, { rank: 0, above: [], below: [] })]));
  rank(byId, links);
  const rows = [];
  const put = (item) => (rows[item.rank] ??= []).push(item);
  boxes.forEach(put);
  for (const link of links) {
    const [from, to] = [byId.get(link.from), byId.get(link.to)];
    const [top, bottom] = from.rank <= to.rank ? [from, to] : [to, from];
    const bends = Array.from({ length: Math.max(bottom.rank - top.rank - 1, 1) }, (_, step) => (
      { rank: top.rank + 1 + step, width: 0, half: 0, above: [], below: [] }));
    link.label = Object.assign(top === from ? bends[0] : bends.at(-1), { width: link.width, half: link.half });
    bends.forEach(put);
    const chain = [top, ...bends, bottom];
    chain.slice(1, top === bottom ? -1 : undefined).forEach((item, at) => {
      item.above.push(chain[at]);
      chain[at].below.push(item);
    });
    link.points = top === from ? chain : chain.reverse();
  }
  const filled = Array.from(rows, (row) => row ?? []);
  filled.forEach((row) => spread(row, "above"));
  for (let sweep = 1; sweep <= SWEEPS; sweep++) {
    for (const row of sweep % 2 ? filled.toReversed() : filled) spread(row, sweep % 2 ? "below" : "above");
  }
  const all = filled.flat();
  const left = Math.min(...all.map((item) => item.x - item.width / 2)) - MARGIN;
  for (const item of all) item.x -= left;
  let y = 0;
  for (const row of filled) {
    // Edges that travel far sideways get more height to do it in.
    const travel = Math.max(0, ...row.flatMap((item) => item.above.map((other) => Math.abs(other.x - item.x))));
    const half = Math.max(0, ...row.map((item) => item.half));
    y += Math.min(ROW_GAP + STEEPNESS * travel, 4 * ROW_GAP) + half;
    for (const item of row) Object.assign(item, { y, reach: half });
    y += half;
  }
  return { width: Math.max(...all.map((item) => item.x + item.width / 2)) + MARGIN, height: y + ROW_GAP };
}

/** By longest path, without the edges that close a loop. Boxes take the even ranks. */
function rank(byId, links) {
  const exits = Map.groupBy(links, (link) => link.from);
  const [finished, seen] = [[], new Set()];
  const visit = (id) => {
    if (seen.has(id)) return;
    seen.add(id);
    for (const link of exits.get(id) ?? []) visit(link.to);
    finished.push(id);
  };
  for (const id of byId.keys()) visit(id);
  const order = new Map(finished.reverse().map((id, at) => [id, at]));
  for (const id of finished) {
    const box = byId.get(id);
    if (id !== "in") box.rank ||= 2;
    for (const { to } of exits.get(id) ?? []) {
      if (order.get(to) > order.get(id)) byId.get(to).rank = Math.max(byId.get(to).rank, box.rank + 2);
    }
  }
  // Nodes without edges, such as a receptionist's channels, wrap into rows of their own.
  const wired = new Set(["in", "out", ...links.flatMap((link) => [link.from, link.to])]);
  const last = Math.max(0, ...[...wired].filter((id) => id !== "out").map((id) => byId.get(id).rank)) + 2;
  byId.get("out").rank = last;
  [...byId.values()].filter((box) => !wired.has(box.id)).forEach((box, at) => (box.rank = last + 2 + 2 * Math.floor(at / 3)));
}

/** Moves each item towards its neighbours on one side. Items that would overlap move as a block. */
function spread(row, side) {
  const mean = (numbers) => numbers.reduce((sum, number) => sum + number, 0) / numbers.length;
  for (const item of row) item.wish = item[side].length ? mean(item[side].map((other) => other.x ?? 0)) : item.x ?? 0;
  row.sort((a, b) => a.wish - b.wish);
  const blocks = [];
  for (const item of row) {
    let block = { items: [item], width: item.width + GAP, left: item.wish - (item.width + GAP) / 2 };
    while (blocks.length && blocks.at(-1).left + blocks.at(-1).width > block.left) {
      const before = blocks.pop();
      const items = [...before.items, ...block.items];
      const left = (before.left * before.items.length + (block.left - before.width) * block.items.length) / items.length;
      block = { items, left, width: before.width + block.width };
    }
    blocks.push(block);
  }
  for (let { items, left } of blocks) {
    for (const item of items) {
      item.x = left + (item.width + GAP) / 2;
      left += item.width + GAP;
    }
  }
}
