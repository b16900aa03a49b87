// Zoom and pan. The camera keeps the whole organism in view until a person moves it.
import { select } from "../../../vendor/d3/d3-selection.js";
import { zoom, zoomIdentity } from "../../../vendor/d3/d3-zoom.js";

const CLOSEST_FIT = 1.35;
const PADDING = { top: 56, side: 20, bottom: 96 };

export class Camera {
  transform = zoomIdentity;
  fitting = true;

  constructor(canvas, onMove) {
    this.canvas = select(canvas);
    this.zoom = zoom().scaleExtent([0.01, 3]).clickDistance(4).on("zoom", ({ transform, sourceEvent }) => {
      this.transform = transform;
      if (sourceEvent) this.fitting = false;
      onMove();
    });
    this.canvas.call(this.zoom).on("dblclick.zoom", null);
  }

  /** Moves a share of the way towards showing `bounds`. */
  follow(bounds, width, height, share) {
    if (!this.fitting) return;
    const room = { width: width - 2 * PADDING.side, height: Math.max(height - PADDING.top - PADDING.bottom, 40) };
    const k = Math.min(room.width / bounds.width, room.height / bounds.height, CLOSEST_FIT);
    const x = width / 2 - k * (bounds.left + bounds.width / 2);
    const y = PADDING.top + room.height / 2 - k * (bounds.top + bounds.height / 2);
    const now = this.transform;
    if (Math.abs(x - now.x) + Math.abs(y - now.y) + 500 * Math.abs(k / now.k - 1) < 0.5) return;
    const towards = (from, to) => from + (to - from) * share;
    this.canvas.call(this.zoom.transform, zoomIdentity.translate(towards(now.x, x), towards(now.y, y)).scale(towards(now.k, k)));
  }

  zoomBy(factor) {
    this.fitting = false;
    this.canvas.call(this.zoom.scaleBy, factor);
  }

  /** Pans to a node, if it is out of view. */
  reveal({ x, y }, width, height) {
    const [left, top] = this.transform.apply([x, y]);
    if (left < 40 || top < 40 || left > width - 40 || top > height - 40) this.canvas.call(this.zoom.translateTo, x, y);
  }
}
