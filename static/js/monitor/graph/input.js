// Pointing at cells, with a pointer or with the keyboard.
import { pointer } from "../../../vendor/d3/d3-selection.js";
import { energy, plural } from "../format.js";
import { STATE_NAMES } from "../wording.js";
import { RADIUS } from "./layout.js";
import { handleOf } from "./paint.js";

export const KEYS = "Arrow keys move between cells. Enter opens one, Space folds its subtree, plus and minus zoom, and 0 fits.";

const hasSubtree = (node) => node.children.length > 0 || node.hiddenBelow > 0;

export function describe({ cell, hiddenBelow }) {
  const folded = hiddenBelow ? `, with ${plural(hiddenBelow, "cell")} folded` : "";
  return `${cell.phenotype} #${cell.id}, ${STATE_NAMES[cell.state]}, ${energy(cell.energy)} energy, generation ${cell.generation}${folded}`;
}

/** `speech` is a live region, which names each cell that the keyboard reaches. */
export function listen(scene, speech, app) {
  const { canvas, camera } = scene;
  let last = null;

  function hit(event) {
    const [x, y] = camera.transform.invert(pointer(event, canvas));
    let best = { distance: Math.max(RADIUS + 10, 14 / camera.transform.k) };
    for (const node of scene.nodes.values()) {
      const [handleX, handleY] = handleOf(node);
      if (hasSubtree(node) && Math.hypot(handleX - x, handleY - y) < 14) return { node, handle: true };
      const distance = Math.hypot(node.x - x, node.y - y);
      if (distance < best.distance) best = { node, distance };
    }
    return best;
  }

  function point(how, node) {
    scene[how] = node?.cell.id ?? null;
    if (how === "focused") speech.textContent = node ? describe(node) : "";
    app.changed();
  }

  canvas.addEventListener("pointermove", (event) => {
    const { node } = hit(event);
    canvas.classList.toggle("pointing", Boolean(node));
    if ((node?.cell.id ?? null) !== scene.hovered) point("hovered", node);
  });
  canvas.addEventListener("pointerleave", () => point("hovered", null));
  canvas.addEventListener("click", (event) => {
    const { node, handle } = hit(event);
    if (handle) scene.toggleFold(node.cell.id);
    else app.select((last = node?.cell.id ?? null));
  });

  const current = () => scene.nodes.get(last) ?? scene.nodes.values().next().value;
  canvas.addEventListener("focus", () => canvas.matches(":focus-visible") && point("focused", current()));
  canvas.addEventListener("blur", () => point("focused", null));
  canvas.addEventListener("keydown", (event) => {
    const node = current();
    if (!node || event.ctrlKey || event.metaKey || event.altKey) return;
    const peers = [...scene.nodes.values()].filter((other) => other.cell.generation === node.cell.generation);
    const move = (to) => () => (last = (to ?? node).cell.id);
    const action = {
      ArrowUp: move(node.parent),
      ArrowDown: move(node.children[0]),
      ArrowLeft: move(peers[peers.indexOf(node) - 1]),
      ArrowRight: move(peers[peers.indexOf(node) + 1]),
      " ": () => hasSubtree(node) && scene.toggleFold(node.cell.id),
      Enter: () => app.select(node.cell.id),
      "+": () => camera.zoomBy(1.4),
      "=": () => camera.zoomBy(1.4),
      "-": () => camera.zoomBy(1 / 1.4),
      0: () => (camera.fitting = true),
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
    if (event.key === "Enter") return;
    point("focused", current());
    camera.reveal(current(), scene.width, scene.height);
  });
}
