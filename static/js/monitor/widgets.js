// Small pieces that several views and plugins use.
import { fill, h } from "../dom.js";
import { toast } from "../notices.js";

export const HUES = 8;
const hues = new Map();

/** A phenotype's place in the palette, in order of first appearance, so that the first eight all differ. */
export function hueOf(phenotype, app) {
  if (!hues.has(phenotype)) {
    for (const cell of app.live.cells.values()) if (!hues.has(cell.phenotype)) hues.set(cell.phenotype, hues.size % HUES);
  }
  return hues.get(phenotype) ?? 0;
}

/** A cell's name, which opens its panel. */
export function cellLink(id, app) {
  const cell = app.live.cells.get(id);
  if (!cell) return h("span", `#${id}`);
  return h(`button.cell-link.hue-${hueOf(cell.phenotype, app)}`, { type: "button", onclick: () => app.select(id) },
    h("span.clip", cell.phenotype), " ", h("span.muted", `#${id}`));
}

/** A click handler that runs `work()` once at a time, and shows why if it fails. */
export function attempt(work) {
  return async (event) => {
    event.preventDefault();
    const button = event.submitter ?? event.currentTarget;
    if (button.ariaBusy || event.detail > 1) return;
    button.ariaBusy = "true";
    await work().catch((error) => toast(error.message, "bad"));
    button.ariaBusy = null;
  };
}

export function loading() {
  return h(".stack.tight.loading", { role: "status", "aria-label": "Loading" }, h(".skeleton"), h(".skeleton"), h(".skeleton"));
}

export function failure(error, retry) {
  return h("p.notice.bad", { role: "alert" }, error.message, " ", h("button.link", { type: "button", onclick: retry }, "Try again"));
}

/** Whether the log holds the events from `seq` on. If not, it fetches them, and `status` shows how that goes. */
export function holding(seq, status, app) {
  const held = app.log.holds(seq);
  if (held) {
    status.replaceChildren();
  } else if (status.wanted !== seq) {
    status.wanted = seq;
    fill(status, loading());
    app.log.reach(seq).catch((error) => fill(status, failure(error, () => {
      status.wanted = null;
      app.changed();
    })));
  }
  return held;
}

/** A fold whose content is mounted when it is first opened. */
export function fold(label, mount, app, open = false) {
  const body = h("div");
  const details = h("details.fold", { open }, h("summary", label), body);
  let mounted = false;
  details.addEventListener("toggle", () => {
    if (details.open && !mounted) mount(body);
    mounted ||= details.open;
    app.changed();
  });
  return details;
}

/** Fills `element` from a Django view through htmx, and again after each live event of the given types. */
export function serverFragment(element, app, url, types = []) {
  let loadedAt = -1;
  fill(element, loading());
  app.watch(element, () => {
    const stale = loadedAt < 0 || app.log.between(loadedAt + 1, app.live.seq).some((event) => types.includes(event.type));
    loadedAt = app.live.seq;
    if (stale) htmx.ajax("GET", url, { source: element, target: element, swap: "innerMorph" });
  }, 1000);
}
