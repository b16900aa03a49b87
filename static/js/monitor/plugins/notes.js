// Progress notes, folded beneath each answer.
import { h, keyed, redraw } from "../../dom.js";
import { addPromptSection, wordings } from "../extend.js";
import { fold, holding } from "../widgets.js";
import { eventLine } from "../wording.js";

const PAGE = 40;
const LOOK_BACK = 200;

function isNote(event, promptId) {
  const note = wordings.get(event.type)?.note;
  return event.prompt === promptId && (typeof note === "function" ? note(event.data) : note);
}

addPromptSection({
  order: 10,
  mount(element, app, id) {
    const latest = h("ol.events.latest");
    const notes = fold("Progress notes", (body) => mountNotes(body, app, id), app);
    element.append(latest, notes);
    app.watch(element, () => {
      const { seq, prompts } = app.state;
      const status = prompts.get(id)?.status;
      const note = status === "running" && !notes.open && app.log.between(seq - LOOK_BACK, seq).findLast((event) => isNote(event, id));
      notes.hidden = status === "queued";
      redraw(latest, [note], () => note && eventLine(note, app, ""));
    }, 400);
  },
});

function mountNotes(body, app, id) {
  let limit = PAGE;
  const [list, status] = [h("ol.events.notes"), h("div")];
  const none = h("p.help", "There are no notes: the root worked alone.");
  const earlier = h("button.quiet.small", { type: "button", onclick: () => { limit *= 4; app.changed(); } }, "Show earlier notes");
  body.append(status, earlier, list, none);
  app.watch(body, () => {
    const first = app.live.prompts.get(id).seq;
    const ready = holding(first, status, app);
    const notes = ready ? app.log.between(first, app.state.seq).filter((event) => isNote(event, id)) : [];
    keyed(list, notes.slice(-limit), (event) => event.seq, (event) => eventLine(event, app, ""));
    earlier.hidden = notes.length <= limit;
    none.hidden = !ready || notes.length > 0;
  }, 400);
}
