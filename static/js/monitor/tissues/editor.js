// The dialog in which a person rewires a tissue: in words, through the builder, or with a diff.
import { fill, h, iconButton } from "../../dom.js";
import { toast } from "../../notices.js";
import { attempt } from "../widgets.js";
import { comparison } from "./diagram.js";

const SKELETON = `add_nodes:
  - {name: stamp, phenotype: label, params: {prefix: "Seen:"}}
remove_edges:
  - {from: NODE, to: out}
add_edges:
  - {from: NODE, to: stamp}
  - {from: stamp, to: out, condition: "hop.error_code == ''"}`;

/** One node or edge to a line. */
function written(diff) {
  const parts = Object.entries(diff).map(([name, items]) => `${name}:\n${items.map((item) => `  - ${JSON.stringify(item)}`).join("\n")}`);
  return parts.join("\n");
}

/** `given` is a `{diff, reason}` to start from. */
export function openEditor(app, scope, given) {
  const field = (label, control) => h("label.field", h("strong.small", label), control);
  const wish = h("textarea", { rows: 2, required: true, placeholder: "Summarise every answer before it goes out." });
  const diff = h("textarea.code", { rows: 9, required: true, spellcheck: "false", wrap: "off", placeholder: SKELETON });
  const reason = h("input", { maxlength: 4000, value: given?.reason });
  const outcome = h("div", { "aria-live": "polite" });
  const send = (path) => app.source.call("POST", path, { scope, diff: diff.value, reason: reason.value });
  const explained = (work) => attempt(() => work().catch((error) => fill(outcome, h("p.notice.bad", { role: "alert" }, error.message))));
  const preview = h("button", { type: "button", onclick: explained(async () => fill(outcome, comparison(await send("mutations/preview/")))) }, "Preview");
  const apply = explained(async () => {
    toast(`Mutation ${(await send("mutations/")).id} is committed.`, "ok");
    dialog.close();
  });
  const ask = explained(async () => {
    await app.source.call("POST", "builder/", { scope, text: wish.value });
    dialog.close();
    app.emit("tab", matchMedia("(max-width: 52rem)").matches ? "chat" : "wiring");
  });
  const title = scope ? `Rewire ${scope}` : "Rewire the tissue";
  const dialog = h("dialog.rewire", { "aria-label": title, onclose: () => dialog.remove() }, h(".stack",
    h(".row.between", h("h2", title), iconButton("close", "Close", () => dialog.close())),
    !given && [h("form.stack.tight", { onsubmit: ask }, field("In plain words", wish),
      h(".actions", h("button", "Ask the builder"), h("span.help", "A model drafts the change, and you approve it in the chat."))), h("hr")],
    h("form.stack", { onsubmit: apply }, field("A diff, in YAML or JSON", diff), field("Why", reason),
      h(".actions", h("button.primary", "Apply"), preview)),
    outcome));
  diff.addEventListener("input", () => fill(outcome));
  document.body.appendChild(dialog).showModal();
  if (given) {
    diff.value = written(given.diff);
    preview.click();
  }
}
