// The lists of dead letters and of mutations.
import { fill, h } from "../../dom.js";
import { toast } from "../../notices.js";
import { clock } from "../format.js";
import { attempt, cellLink, failure, fold, loading } from "../widgets.js";
import { comparison } from "./diagram.js";
import { values, whereabouts } from "./trace.js";

const PAGE = 25;

/** Fills an element with what `draw` makes of a request's reply. A later call overtakes an earlier one. */
export async function fetchInto(element, request, draw) {
  const turn = (element.turn = {});
  if (!element.firstChild) fill(element, loading());
  const content = await request().then(draw).catch((error) => failure(error, () => fetchInto(element, request, draw)));
  if (element.turn === turn) fill(element, content);
}

/** The newest first, and fetched again after each live event of these types. */
function mountList(element, app, path, types, none, row) {
  let [seen, limit, acting] = [-1, PAGE];
  const load = () => fetchInto(element, () => app.source.call("GET", `${path}?newest=true&limit=${limit}`), ({ results, next }) => [
    results.length ? h("ul.records", results.map(row)) : h("p.help", none),
    next && limit < 1000 && h("button.small", { type: "button", onclick: () => load((limit = Math.min(limit * 4, 1000))) }, "Show older"),
  ]);
  app.watch(element, () => {
    if (seen < 0 || acting !== app.mayAct || app.log.between(seen + 1, app.live.seq).some((event) => types.includes(event.type))) load();
    [seen, acting] = [app.live.seq, app.mayAct];
  }, 500);
}

export function mountLetters(element, app) {
  const none = "No signal has died. One that expires, finds no route or meets a failing condition is kept here.";
  mountList(element, app, "dead-letters/", ["dead_letter", "prompt_queued"], none, (letter) => h("li.stack.tight",
    h("p.row", h("span.badge.bad", letter.code), h("span.grow", whereabouts(letter)), h("span.muted.small", clock(letter.at))),
    h("p.small", letter.detail),
    fold("The signal", (body) => fill(body, h("pre", { tabindex: 0 }, letter.text), values("hop", letter.hop), values("context", letter.context)), app),
    letter.resent ? h("p.help", "It was sent again.") : app.mayAct && h("button.small", {
      type: "button", onclick: attempt(() => app.source.call("POST", `dead-letters/${letter.id}/resend/`, {})),
    }, "Send again")));
}

export function mountHistory(element, app) {
  const revert = (id) => attempt(async () => {
    await app.source.call("POST", `mutations/${id}/revert/`, {});
    toast(`Mutation ${id} is reverted.`, "ok");
  });
  mountList(element, app, "mutations/", ["mutation"], "The wiring is as it started.", (mutation) => h("li.stack.tight",
    h("p.row", h("span.badge", `#${mutation.id}`), h("span.grow", authorOf(mutation, app)), h("span.muted.small", clock(mutation.at))),
    mutation.reason && h("p", mutation.reason),
    h("ul.changes.small", mutation.summary.map((line) => h("li", line))),
    fold("Before and after", (body) => fetchInto(body, () => app.source.call("GET", `mutations/${mutation.id}/`), (all) => comparison({ ...all, summary: null })), app),
    app.mayAct && h("button.small", { type: "button", "aria-label": `Revert mutation ${mutation.id}`, onclick: revert(mutation.id) }, "Revert")));
}

function authorOf({ by, cell, approved, reverts, scope }, app) {
  const who = cell ? [cellLink(cell, app), approved ? `, approved by ${by}` : `, for ${by}`] : h("strong", by);
  return [who, reverts && ` reverted #${reverts}`, scope && h("span.muted", ` in ${scope}`)];
}
