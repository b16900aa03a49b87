// The organism's documents as the page knows them, and the row that shows one.
import { h, icon, iconButton, redraw } from "../dom.js";
import { openArtifact } from "../monitor/plugins/artifacts.js";
import { attempt } from "../monitor/widgets.js";
import { confirmed } from "../notices.js";
import { fileSize } from "./files.js";

const RETRY_MS = 3000;
let shelf;

/** `{documents, refresh()}`. The list is fetched once, and again when an event changes more than a percentage. */
export function shelfOf(app) {
  if (shelf) return shelf;
  let [fetching, stale] = [null, false];
  async function fetchAll() {
    while (stale) {
      stale = false;
      shelf.documents = await app.source.list("documents/?limit=1000").catch(({ status }) => {
        if (!(status < 500)) setTimeout(refresh, RETRY_MS);
        return shelf.documents;
      });
      app.changed();
    }
    fetching = null;
  }
  function refresh() {
    stale = true;
    return (fetching ??= fetchAll());
  }
  shelf = { documents: [], refresh };
  app.on("event", ({ type, data }) => {
    if (type === "document_progress") Object.assign(shelf.documents.find(({ slug }) => slug === data.slug) ?? {}, { percent: data.percent });
    else if (type.startsWith("document_")) refresh();
  });
  refresh();
  return shelf;
}

/** For a document, or for a file on its way, which has the status `sending` and a `dismiss()`. */
export function documentRow(first, app) {
  const [name, note, bar, control] = [h("span.clip"), h("span.document-note"), h("i"), h("span")];
  const track = h(".track", { role: "progressbar", "aria-label": first.name }, bar);
  const row = h("li.document", icon("file"), h(".document-body", name, note, track), control);
  const remove = attempt(async () => {
    const question = `Remove ${first.name}? Its text is deleted. What cells have already read of it stays in their transcripts.`;
    if (row.dataset.status !== "ready" || (await confirmed(question, "Remove"))) await app.source.call("DELETE", `documents/${first.slug}/`);
  });
  row.refresh = ({ slug, status, percent, error, size, dismiss }) => {
    row.dataset.status = status;
    track.hidden = status === "ready" || status === "failed";
    track.ariaValueNow = percent;
    bar.style.width = `${percent}%`;
    note.textContent = { sending: `Sending… ${percent}%`, reading: `Reading… ${percent ? `${percent}%` : ""}`, ready: fileSize(size), failed: error }[status];
    redraw(name, [status], () => (status === "ready" ? h("button.link", { type: "button", title: slug, onclick: () => openArtifact(app, slug) }, first.name) : first.name));
    redraw(control, [app.mayAct], () => app.mayAct && iconButton("close", `Remove ${first.name}`, dismiss ?? remove));
  };
  return row;
}
