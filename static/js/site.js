// What every page does. The data attributes are listed in css/base.css.
import { on } from "./dom.js";
import { money, plural } from "./monitor/format.js";
import { confirmed, copy, dismissable, toast } from "./notices.js";
import { completeSubmission, getSubmissionHeader } from "./submissions.js";

document.querySelectorAll("#toasts > *").forEach(dismissable);

on("click", "[data-copy]", (button) => {
  const source = button.dataset.copy ? document.querySelector(button.dataset.copy) : button.previousElementSibling;
  copy(source.value ?? source.textContent.trim());
});
on("click", "[data-open]", (button) => document.querySelector(button.dataset.open).showModal());
on("click", "[data-close]", (button) => button.closest("dialog").close());

// A fast response can replace the form between the two clicks of a double click, which would submit the new form.
on("click", "form button:not([type=button])", (_, event) => event.detail > 1 && event.preventDefault());
document.addEventListener("htmx:before:request", ({ detail: { ctx: { request } } }) => {
  if (request.method === "POST") Object.assign(request.headers, getSubmissionHeader(request.action));
});
document.addEventListener("htmx:after:request", ({ detail: { ctx: { request, response } } }) => {
  // After a redirect the form stays usable until the next page loads, so it keeps its key.
  const succeeded = response.raw.ok && !response.headers.has("HX-Redirect");
  if (request.method === "POST" && succeeded) completeSubmission(request.action);
});

on("submit", "form[data-confirm]", async (form, event) => {
  event.preventDefault();
  if (await confirmed(form.dataset.confirm, form.dataset.confirmVerb)) form.submit();
});
document.addEventListener("htmx:confirm", async (event) => {
  event.preventDefault();
  const { ctx, issueRequest, dropRequest } = event.detail;
  if (await confirmed(ctx.confirm, ctx.sourceElement.dataset.confirmVerb)) issueRequest();
  else dropRequest();
});

document.addEventListener("click", ({ target }) => {
  for (const menu of document.querySelectorAll("details.menu[open]")) {
    if (!menu.contains(target) || target.closest(".menu-items :is(a, button)")) menu.open = false;
  }
});
on("keydown", "details.menu[open]", (menu, event) => {
  if (event.key !== "Escape") return;
  menu.open = false;
  menu.querySelector("summary").focus();
});

// htmx swaps in whatever comes back. An error page, or the sign-in page after a session ends, must not land in a panel.
document.addEventListener("htmx:after:request", (event) => {
  const { response, text, request } = event.detail.ctx;
  const isPage = /^\s*<!doctype/i.test(text);
  if (response.raw.redirected && isPage && request.headers["HX-Request-Type"] === "partial") {
    event.preventDefault();
    const address = new URL(response.raw.url);
    if (address.searchParams.has("next")) address.searchParams.set("next", location.pathname);
    location.assign(address);
  } else if (response.status >= 500 || (response.status >= 400 && isPage && text.includes("data-refusal"))) {
    event.preventDefault();
    const refusal = new DOMParser().parseFromString(text, "text/html").querySelector("[data-refusal]");
    toast(refusal?.textContent ?? "The server is not answering. Try again in a moment.", "bad");
  }
});
document.addEventListener("htmx:error", (event) => {
  if (!event.detail.ctx?.response) toast("Zygote cannot be reached. Check the connection and try again.", "bad");
});
document.addEventListener("toast", (event) => toast(event.detail.value));

function showLocalTimes() {
  for (const time of document.querySelectorAll("time[datetime*='T']")) {
    const local = new Date(time.dateTime).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
    time["relative" in time.dataset ? "title" : "textContent"] = local;
  }
}
showLocalTimes();
document.addEventListener("htmx:after:swap", showLocalTimes);

// Until htmx has taken the form over, sending would put the prompt in the address.
document.addEventListener("DOMContentLoaded", () => document.querySelector(".prompt-box .send")?.removeAttribute("disabled"));
// In a prompt box Enter sends and Shift+Enter breaks the line. A touch keyboard has no Shift+Enter, so there it is left alone.
on("keydown", "textarea[data-enter-sends]", (box, event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || matchMedia("(pointer: coarse)").matches) return;
  event.preventDefault();
  if (box.value.trim() && !box.form.matches(".htmx-request")) box.form.requestSubmit();
});
// A form that led to another page stays busy, and would still be so after Back.
addEventListener("pageshow", ({ persisted }) => persisted && document.querySelector(".htmx-request") && location.reload());
// The closed fold of a prompt box still says what the prompt will be sent with.
on("input", ".prompt-box .fields", (fields) => {
  const form = fields.closest("form");
  const { root, model, max_turns: turns, max_cost_usd: limit } = form.elements;
  const changed = [root?.value !== "stem" && root?.value, model.value, turns?.value && turns.value !== turns.defaultValue && plural(Number(turns.value), "turn")];
  const choices = form.querySelector("[data-choices]");
  choices.textContent = changed.filter(Boolean).join(" · ") || choices.dataset.choices;
  form.querySelector("[data-cost-limit]").textContent = `up to ${money(Number(limit.value || limit.defaultValue))}`;
});
on("change", "select[data-described]", (select) => {
  const help = select.closest(".field").querySelector(".help");
  if (help) help.textContent = select.selectedOptions[0].title;
});
// A browser cannot point at a wrong field inside a closed fold.
document.addEventListener("invalid", ({ target }) => target.closest("details")?.setAttribute("open", ""), true);
// A dialog that htmx fills opens by itself.
on("htmx:after:settle", "dialog.fetched", (dialog) => dialog.open || dialog.showModal());
