// The Events tab: the log in words, newest first, with filters.
import { emptyState, h, keyed } from "../../dom.js";
import { addTab, wordings } from "../extend.js";
import { clock } from "../format.js";
import { holding } from "../widgets.js";
import { eventLine, groupOf, sentence } from "../wording.js";

const PAGE = 150;
const USUAL_GROUPS = ["Prompts", "Cells", "Models", "Tools", "Signals", "Energy"];

addTab({ id: "events", label: "Events", order: 20, mount });

function mount(panel, app) {
  const groups = new Set();
  let limit = PAGE;
  const refilter = () => {
    limit = PAGE;
    scroller.scrollTop = 0;
    app.changed();
  };
  const chip = (group) => h("button.chip", {
    type: "button",
    "aria-pressed": "false",
    onclick: ({ currentTarget }) => {
      if (!groups.delete(group)) groups.add(group);
      currentTarget.ariaPressed = String(groups.has(group));
      refilter();
    },
  }, group);

  const search = h("input", { type: "search", placeholder: "Words, or #3 for a cell", "aria-label": "Search the events", oninput: refilter });
  const [list, status] = [h("ol.events"), h(".status")];
  const empty = emptyState("No events", "Nothing that matches has happened.");
  const older = h("button.small", { type: "button", onclick: () => { limit += PAGE; app.changed(); } }, "Show older events");
  const scroller = h(".scroller", { tabindex: 0, role: "group", "aria-label": "Events, newest first" }, list, empty, status, older);
  const names = new Set([...USUAL_GROUPS, ...[...wordings.values()].map((wording) => wording.group)]);
  panel.append(h(".toolbar", h(".row.grow.chips", { role: "group", "aria-label": "Kinds of event" }, [...names].map(chip)), search), scroller);

  app.watch(panel, () => {
    const { seq } = app.state;
    const query = search.value.trim().toLowerCase();
    const matches = matcher(query, groups, app);
    const found = [];
    let at = seq;
    for (; at > app.log.after && found.length < limit; at--) if (matches(app.log.at(at))) found.push(app.log.at(at));
    // A filter may have to look a long way back; without one, a page is enough.
    const complete = holding(found.length === limit ? at + 1 : query || groups.size ? 1 : seq - limit + 1, status, app);
    keyed(list, found, (event) => event.seq, (event) => eventLine(event, app, timeButton(event, app)));
    empty.hidden = found.length > 0 || !complete;
    older.hidden = !complete || at === 0;
  }, 200);
}

function matcher(query, groups, app) {
  const cell = Number(query.match(/^#(\d+)$/)?.[1]);
  const words = (event) => `${event.type} ${app.live.cells.get(event.cell)?.phenotype ?? ""} ${sentence(event)}`.toLowerCase();
  return (event) => (!groups.size || groups.has(groupOf(event)))
    && (!query || (cell ? [event.cell, event.data.from, event.data.parent].includes(cell) : words(event).includes(query)));
}

function timeButton({ seq, at }, app) {
  return h("button.when", { type: "button", title: `Replay from event ${seq}`, onclick: () => app.emit("replay", seq) }, clock(at));
}
