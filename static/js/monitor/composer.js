// The prompt box. htmx posts it; this keeps what was typed over a reload, and gives each prompt a key of its own.

export function mountComposer(app) {
  const form = document.getElementById("composer");
  if (!form) return;
  const { text, key } = form.elements;
  const slot = `draft:${app.config.user}:${app.config.organism.id}`;
  // Only what a person changed is kept, so that the rest follows the organism's settings.
  const typed = JSON.parse(sessionStorage.getItem(slot)) ?? {};
  const save = (field) => sessionStorage.setItem(slot, JSON.stringify(Object.assign(typed, { [field.name]: field.value, key: key.value })));
  let sent;

  for (const [name, value] of Object.entries(typed)) {
    const field = form.elements.namedItem(name);
    if (!field) continue;
    field.value = value;
    field.dispatchEvent(new Event("input", { bubbles: true }));
  }
  form.addEventListener("input", ({ target }) => target.type === "file" || save(target));
  form.addEventListener("htmx:before:request", () => (sent = text.value));
  form.addEventListener("sent", (event) => {
    if (text.value.startsWith(sent)) text.value = text.value.slice(sent.length);
    key.value = event.detail.value;
    save(text);
    form.querySelector(".fold").open = false;
    if (app.past) app.emit("replay", null);
  });
}
