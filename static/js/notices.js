// Short messages to the person at the screen, and questions that they must answer.
import { h, iconButton } from "./dom.js";

const TOAST_MS = 5000;

/** Errors stay until they are dismissed; the rest leave by themselves. */
export function dismissable(notice) {
  notice.append(iconButton("close", "Dismiss", () => notice.remove()));
  if (!notice.matches(".bad, .error, .warn, .warning")) setTimeout(() => notice.remove(), TOAST_MS);
  return notice;
}

export function toast(text, tone = "ok") {
  const toasts = document.getElementById("toasts");
  for (const old of [...toasts.children]) if (old.textContent === text) old.remove();
  toasts.append(dismissable(h(`.notice.${tone}`, text)));
}

/** Resolves to whether the person agreed. */
export function confirmed(question, verb = "Yes, go on") {
  const dialog = h("dialog", { "aria-label": "Confirm" },
    h("form.stack", { method: "dialog" },
      h("p", question),
      h(".actions.end", h("button", { value: "" }, "Cancel"), h("button.primary", { value: "yes" }, verb))));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => {
    dialog.remove();
    resolve(dialog.returnValue === "yes");
  }));
}

export async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    toast("Copied.");
  } catch {
    toast("The browser did not allow copying. Select the text and copy it by hand.", "warn");
  }
}
