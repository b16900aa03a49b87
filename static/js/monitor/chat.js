// The prompts and their answers.
import { download, emptyState, h, icon, iconButton, keyed, redraw } from "../dom.js";
import { copy } from "../notices.js";
import { promptSections } from "./extend.js";
import { compact, money, plural } from "./format.js";
import { markdown } from "./markdown.js";
import { isUnfinished } from "./reducer.js";
import { attempt } from "./widgets.js";
import { LIMITS } from "./wording.js";

const PAGE = 20;
const LULL_SECONDS = 5;
const GO_ON = "Go on from where you stopped, and finish the answer.";
const PAUSES = {
  user: "Nothing is spent until it is resumed.",
  provider: "The model's provider needs attention.",
};
const AWAITED = { question: "Waiting for an answer", approval: "Waiting for an approval" };

export function mountChat(scroller, app) {
  let limit = PAGE;
  let following = true;
  const list = h(".exchanges");
  const earlier = h("button.quiet.small", { type: "button", onclick: () => { limit += PAGE; app.changed(); } }, "Show earlier prompts");
  const empty = emptyState("One cell, at rest", app.config.may.prompt
    ? `Give it a goal. ${app.config.organism.root === "stem" ? "It grows the team that the goal needs, and" : `It goes to ${app.config.organism.root}, which`} never spends past your limit.`
    : "No prompt has been sent yet.");
  const announcer = h("p.sr-only", { role: "status" });
  scroller.append(earlier, empty, list, announcer);

  app.watch(scroller, () => {
    const prompts = [...app.state.prompts.values()];
    empty.hidden = prompts.length > 0;
    earlier.hidden = prompts.length <= limit;
    keyed(list, prompts.slice(-limit), (prompt) => prompt.id, (prompt) => exchange(prompt, app));
  });

  // The chat follows new text until the reader scrolls up or opens a fold.
  const keepUp = new ResizeObserver(() => following && scroller.scrollTo(0, scroller.scrollHeight));
  [list, scroller].forEach((element) => keepUp.observe(element));
  let top = 0;
  scroller.addEventListener("scroll", () => {
    const atEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 8;
    following = atEnd || (following && scroller.scrollTop >= top);
    top = scroller.scrollTop;
  });
  scroller.addEventListener("click", ({ target }) => target.closest("summary") && (following = false));
  app.on("event", ({ type, data }) => {
    if (type === "prompt_queued" && data.payer === app.config.user) following = true;
    if (type === "prompt_started") announcer.textContent = "Working.";
    if (type === "request_opened") announcer.textContent = `${AWAITED[data.kind]}.`;
    if (type === "prompt_finished") announcer.textContent = data.status === "done" ? "The answer is in." : `The prompt is ${data.status}.`;
  });
}

function exchange({ id, text, payer }, app) {
  const [answer, outcome, footer] = [h(".answer"), h(".outcome"), h(".exchange-foot")];
  const sections = promptSections.map(() => h(".prompt-section"));
  const asked = h(".asked", payer && payer !== app.config.user && h("span.eyebrow", payer), h("p", text));
  const element = h("article.exchange", { "data-prompt": id }, asked, answer, outcome, sections, footer);
  promptSections.forEach((section, at) => section.mount(sections[at], app, id));

  element.refresh = (prompt) => {
    const { status, stop_reason, error } = prompt;
    const draft = status === "running" ? app.draftOf(rootOf(app.state)) : "";
    const shown = prompt.answer ?? draft;
    const isLast = [...app.state.prompts.keys()].at(-1) === id;
    element.dataset.status = status;
    redraw(answer, [shown, status], () => shown && markdown(shown, app));
    redraw(outcome, [status, stop_reason, error, isLast, app.mayAct, !app.past], () => outcomeOf(prompt, isLast, app));
    redraw(footer, [status], () => !isUnfinished(prompt) && footerOf(prompt, app));
  };
  return element;
}

function rootOf(state) {
  return [...state.cells.values()].findLast((cell) => cell.parent === null)?.id;
}

function outcomeOf(prompt, isLast, app) {
  const control = (verb, label, name, style = "") => app.mayAct && h(`button.small.${style}`, {
    type: "button", onclick: attempt(() => app.source.call("POST", `/prompts/${prompt.id}/${verb}/`)),
  }, icon(name), label);
  const notice = (tone, title, text, ...actions) =>
    h(`.notice.stack.tight.${tone}`, h("p", h("strong", title), " ", text), actions.some(Boolean) && h(".actions", actions));

  switch (prompt.status) {
    case "queued":
      if (prompt.stop_reason === "held") {
        return notice("warn", "Held.", `${prompt.error} It runs when the trigger is started again.`, control("cancel", "Withdraw", "close"));
      }
      return h(".row", h("span.grow.muted.small", "Waiting its turn"), control("cancel", "Withdraw", "close", "quiet"));
    case "running":
      return h(".row", h("span.working.grow", "Working", !app.past && !app.config.offline && lull(app)), control("pause", "Pause", "pause"), control("cancel", "Stop", "stop"));
    case "paused": {
      if (prompt.stop_reason in AWAITED) {
        return h(".row", h("span.grow.muted.small", `${AWAITED[prompt.stop_reason]}, at no cost`), control("cancel", "Stop", "stop"));
      }
      const mine = prompt.payer === app.config.user;
      const mend = mine && prompt.stop_reason === "provider" && h("a.button.small", { href: app.config.urls.providers }, "Check providers");
      const why = `${prompt.error ?? PAUSES[prompt.stop_reason] ?? ""}${mine || !prompt.payer ? "" : ` Only ${prompt.payer} can resume it.`}`;
      return notice("warn", "Paused.", why, mine && control("resume", "Resume", "play", "primary"), mend, control("cancel", "Stop", "stop"));
    }
    case "cancelled":
      return notice("", "Stopped.", "Finished work is kept.");
    case "failed":
      return notice("bad", "Failed.", prompt.error, isLast && again(prompt, prompt.text, "Try again", app));
    default:
      if (!(prompt.stop_reason in LIMITS)) return !prompt.answer?.trim() && notice("", "Done.", "The answer is empty.");
      return notice("warn", "Partial answer.", `It reached ${LIMITS[prompt.stop_reason]}.`,
        isLast && app.config.goesOn && again(prompt, GO_ON, goOnLabel(prompt), app));
  }
}

function goOnLabel({ stop_reason, usage, limits }) {
  return usage.cost_usd || stop_reason === "cost" ? `Go on, for up to ${money(limits.max_cost_usd)} more` : "Go on";
}

/** A clock for the present step. A local model can take minutes over one turn, with nothing else to show. */
function lull(app) {
  const clock = h("span.lull.muted.num");
  let [seq, since] = [app.live.seq, performance.now()];
  const timer = setInterval(() => {
    if (!clock.isConnected) return clearInterval(timer);
    if (seq !== app.live.seq) [seq, since] = [app.live.seq, performance.now()];
    const seconds = Math.round((performance.now() - since) / 1000);
    clock.textContent = seconds < LULL_SECONDS ? "" : `${seconds} s on this step`;
  }, 1000);
  return clock;
}

/** A button that sends a new prompt with an earlier one's limits and parameters. Its key makes a second click harmless. */
function again({ id }, text, label, app) {
  return app.mayAct && h("button.small", {
    type: "button",
    onclick: attempt(async () => {
      const { payer, model, params, limits } = await app.source.call("GET", `/prompts/${id}/`);
      const body = { text, params, ...limits, ...(payer === app.config.user && model ? { model } : {}) };
      await app.source.call("POST", "prompts/", body, { "Idempotency-Key": `after-${id}` });
    }),
  }, label);
}

function footerOf({ id, answer, usage }, app) {
  const spent = [money(usage.cost_usd), `${compact(usage.input_tokens + usage.output_tokens)} tokens`, plural(usage.turns, "turn")];
  const fork = attempt(async () => {
    const copy = await app.source.call("POST", `/prompts/${id}/fork/`);
    location.assign(`${app.config.urls.organisms}${copy.id}/`);
  });
  return [
    h("span.grow.num", spent.join(" · ")),
    answer && iconButton("copy", "Copy the answer", () => copy(answer)),
    answer && iconButton("download", "Download the answer", () => download("answer.md", answer)),
    !app.config.offline && h("button.quiet.small", { type: "button", onclick: fork, title: "A new organism from the state after this prompt" },
      icon("fork"), "Fork"),
  ];
}
