// Cards in the chat for what cells wait for: an answer to a question, or leave to make a call.
import { h, keyed, redraw } from "../../dom.js";
import { addPromptSection, addWording, approvalViews } from "../extend.js";
import { count } from "../format.js";
import { markdown } from "../markdown.js";
import { attempt, cellLink } from "../widgets.js";

const SHOWN = 10;
// Characters that draw nothing, or that reorder their neighbours, could make arguments read as something else.
const UNSEEN = /[\p{Default_Ignorable_Code_Point}\p{Cf}\p{Zl}\p{Zp}\u007f-\u009f]/gu;
const OUTCOMES = {
  answered: "was answered", once: "was allowed one call", always: "was allowed this tool from now on",
  refused: "was refused", withdrawn: "no longer waits for a person",
};

addWording("request_opened", {
  group: "Prompts", note: true, tone: "warn",
  say: (data) => (data.kind === "question" ? `asked: ${data.text.slice(0, 400)}` : `asked to use ${data.tool}`),
});
addWording("request_closed", {
  group: "Prompts", note: true,
  say: (data) => OUTCOMES[data.outcome] + (data.text ? `: ${data.text.slice(0, 400)}` : ""),
});

addPromptSection({
  order: 5,
  mount(element, app, promptId) {
    const [list, more] = [h(".stack.requests"), h("p.help")];
    app.watch(element, () => {
      const open = app.state.requests.filter((request) => request.prompt === promptId);
      // The cards on the screen stay, so that a newcomer never takes the place of one that is about to be clicked.
      const kept = [...(list.byKey?.keys() ?? [])].flatMap((id) => open.find((request) => request.id === id) ?? []);
      keyed(list, [...new Set([...kept, ...open])].slice(0, SHOWN), (request) => request.id, (request) => card(request, app));
      more.textContent = open.length > SHOWN ? `${count(open.length - SHOWN)} more wait behind these.` : "";
      redraw(element, [open.length > 0], () => open.length > 0 && [list, more]);
    });
  },
});

function card(request, app) {
  const isQuestion = request.kind === "question";
  const { payer } = app.live.prompts.get(request.prompt);
  const controls = h("div");
  const element = h(".request.stack", { role: "group", "aria-label": isQuestion ? "A question" : `An approval for ${request.tool}` },
    h("p.small", cellLink(request.cell, app), isQuestion ? " has a question" : [" wants to use ", h("code", request.tool)]),
    isQuestion ? markdown(String(request.text), app) : callOf(request, app),
    controls);
  let form;
  element.refresh = () => redraw(controls, [app.mayAct], () => {
    if (app.mayAct && payer === app.config.user) return (form ??= formOf(request, isQuestion, app));
    return h("p.help", app.past || !payer ? "It is waiting here." : `Only ${payer}, who pays for this prompt, can answer.`);
  });
  return element;
}

function callOf(request, app) {
  const [view, given] = [approvalViews.get(request.tool), exactly(request.arguments)];
  return view ? [view(request, app), h("details.fold", h("summary", "The exact arguments"), given)] : [h("p.help", request.text), given];
}

function exactly(value) {
  const escaped = (character) => character.split("").map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`).join("");
  return h("pre", { tabindex: 0, role: "group", "aria-label": "The exact arguments" }, JSON.stringify(value, null, 2)?.replace(UNSEEN, escaped));
}

function formOf({ id, prompt, tool }, isQuestion, app) {
  const slot = `answer:${app.config.user}:${id}`;
  const label = isQuestion ? "Your answer" : "A reason to refuse (optional)";
  const text = h(isQuestion ? "textarea" : "input", {
    "aria-label": label, placeholder: label, required: isQuestion, autocomplete: "off", "data-enter-sends": isQuestion,
    oninput: () => sessionStorage.setItem(slot, text.value),
  });
  text.value = sessionStorage.getItem(slot) ?? "";
  const decide = (decision) => attempt(async () => {
    const words = decision === "once" || decision === "always" ? "" : text.value;
    await app.source.call("POST", `/prompts/${prompt}/requests/${id}/`, { decision, text: words }).catch((error) => {
      throw error.status === 404 ? new Error("This has already been answered or withdrawn.") : error;
    });
    sessionStorage.removeItem(slot);
    fields.disabled = true;
  });
  // Enter submits the form: it sends an answer or a refusal, and never an approval.
  const buttons = isQuestion
    ? [h("button.small.primary", "Answer"), h("button.small.quiet", { type: "button", onclick: decide("refuse") }, "Decline")]
    : [
      h("button.small.primary", { type: "button", onclick: decide("once") }, "Allow once"),
      h("button.small", { type: "button", onclick: decide("always"), title: `Every call to ${tool} in your prompts to this organism` }, "Always allow"),
      h("button.small.danger", "Refuse"),
    ];
  const fields = h("fieldset.stack", text, h(".actions", buttons));
  return h("form", { onsubmit: decide(isQuestion ? null : "refuse") }, fields);
}
