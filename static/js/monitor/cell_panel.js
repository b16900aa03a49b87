// One cell, close up: its figures, the sections that plugins add, and its controls.
import { fill, h, icon, iconButton, keyed, redraw } from "../dom.js";
import { confirmed, toast } from "../notices.js";
import { cellSections } from "./extend.js";
import { compact, count, energy, money } from "./format.js";
import { currentPrompt, isUnfinished } from "./reducer.js";
import { attempt, cellLink, fold, hueOf } from "./widgets.js";
import { CAUSES, STATE_NAMES, diedBadly } from "./wording.js";

const TONES = { active: "ok", waiting: "warn", hibernating: "info" };

export function mountCellPanel(panel, app) {
  let opener = null;
  app.on("select", (id) => {
    if (!panel.contains(document.activeElement)) opener = document.activeElement;
    panel.hidden = id === null;
    fill(panel, id !== null && contents(id, app));
    (id === null ? opener : panel)?.focus({ preventScroll: true });
  });
  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape" && !panel.hidden && !event.target.closest("dialog, .menu[open]")) app.select(null);
  });
}

function contents(id, app) {
  const { phenotype } = app.live.cells.get(id);
  const [status, figures, sections] = [h(".row.small.muted"), h(".stack"), h(".sections")];
  const head = h(`.cell-head.hue-${hueOf(phenotype, app)}`,
    h(".grow", h("h2", phenotype, " ", h("span.muted", `#${id}`)), status),
    iconButton("close", "Close the cell panel", () => app.select(null)));
  const controls = controlsOf(id, app);

  app.watch(head, () => {
    const cell = app.state.cells.get(id);
    head.dataset.state = cell?.state;
    redraw(status, [cell?.state, cell?.parent], () => (cell ? statusOf(cell, app) : "Not yet born at this point of the replay."));
    redraw(figures, [cell?.energy, cell?.turns], () => cell && figuresOf(cell));
    const offered = cell ? cellSections.filter((section) => section.when?.(app, cell) ?? true) : [];
    keyed(sections, offered, (section) => section, ({ label, open, mount }) => fold(label, (body) => mount(body, app, id), app, open));
    controls.refresh(cell);
  });
  return [head, h(".cell-body", { tabindex: 0, role: "group", "aria-label": "Details" }, figures, sections), controls];
}

function statusOf({ state, cause, parent, generation }, app) {
  return [
    h(`span.badge.${diedBadly(cause) ? "bad" : (TONES[state] ?? "")}`, { title: CAUSES[cause] }, cause && cause !== "rest" ? `${STATE_NAMES[state]}: ${cause}` : STATE_NAMES[state]),
    parent === null ? "The root" : h("span", `Generation ${generation}, from `, cellLink(parent, app)),
  ];
}

function figuresOf(cell) {
  const figures = { Energy: energy(cell.energy), Cost: money(cell.cost_usd), Tokens: compact(cell.tokens), Turns: count(cell.turns) };
  return [
    h("dl.figures", Object.entries(figures).map(([name, value]) => h("div", h("dt.eyebrow", name), h("dd.num", value)))),
    cell.model && h("dl.facts", h("dt", "Model"), h("dd", cell.model)),
  ];
}

function controlsOf(id, app) {
  const text = h("input.grow", { required: true, autocomplete: "off", "aria-label": "Message to this cell", placeholder: "Message this cell" });
  const message = h("form.row.grow", {
    onsubmit: attempt(async () => {
      await app.source.call("POST", `cells/${id}/message/`, { text: text.value });
      text.value = "";
      toast("Sent. The cell reads it on its next turn.");
    }),
  }, text, h("button.primary.icon-only", { "aria-label": "Send the message" }, icon("send")));
  const cancel = h("button.danger", {
    type: "button",
    onclick: attempt(async () => {
      const question = `Cancel #${id} and every cell beneath it? Its parent is told, and goes on.`;
      if (await confirmed(question, "Cancel the subtree")) await app.source.call("POST", `cells/${id}/cancel/`);
    }),
  }, "Cancel subtree");

  const element = h(".cell-controls.row", { hidden: true }, message, cancel);
  element.refresh = (cell) => {
    const prompt = currentPrompt(app.state);
    message.hidden = !(prompt && isUnfinished(prompt) && prompt.payer === app.config.user);
    cancel.hidden = cell?.parent === null;
    element.hidden = !app.mayAct || !cell || cell.state === "dead" || (message.hidden && cancel.hidden);
  };
  return element;
}
