// Choosing, dropping and sending files.
import { h } from "../dom.js";
import { completeSubmission, getSubmissionHeader } from "../submissions.js";

const MAX_BYTES = 50 * 2 ** 20;

export function fileSize(bytes) {
  return bytes < 2 ** 20 ? `${Math.ceil(bytes / 1024)} KB` : `${(bytes / 2 ** 20).toFixed(1)} MB`;
}

/** Calls `take(files)` for files that are chosen with the form's attach button, pasted into it, or dropped on the page. */
export function acceptFiles(form, zone, take) {
  const input = form.querySelector(".attach-input");
  form.querySelector(".attach").addEventListener("click", () => input.click());
  input.addEventListener("change", () => {
    if (input.files.length) take([...input.files]);
    input.value = "";
  });
  form.addEventListener("paste", (event) => {
    // Cells copied from a spreadsheet come as text and as a picture, and the text is what is meant.
    if (!event.clipboardData.files.length || event.clipboardData.types.includes("text/plain")) return;
    event.preventDefault();
    take([...event.clipboardData.files]);
  });

  const veil = zone.appendChild(h(".drop-veil", { hidden: true }, h("strong", "Drop to add"), h("span.small", "PDF, DOCX, XLSX, CSV, JSON, HTML or text, up to 50 MB each")));
  let depth = 0;
  const onDrag = (type, change, then) => document.addEventListener(type, (event) => {
    if (!event.dataTransfer?.types.includes("Files") || event.target.closest?.("dialog")) return;
    event.preventDefault();
    depth = Math.max(depth + change, 0);
    veil.hidden = !depth;
    then?.(event);
  });
  onDrag("dragenter", 1);
  onDrag("dragover", 0);
  onDrag("dragleave", -1);
  onDrag("drop", -Infinity, (event) => take([...event.dataTransfer.files]));
}

/** Resolves to the document. `onProgress` hears the percentage sent, which fetch() cannot tell. */
export async function sendFile({ base, csrf }, file, onProgress, signal) {
  if (file.size > MAX_BYTES) throw new Error(`A file may have at most 50 MB; this has ${fileSize(file.size)}. Split it.`);
  await file.slice(0, 1).arrayBuffer().catch(() => {
    throw new Error("It cannot be opened. If it is a folder, drop the files in it.");
  });
  signal?.throwIfAborted();
  const [request, body] = [new XMLHttpRequest(), new FormData()];
  body.append("file", file);
  const url = `${base}documents/`;
  request.open("POST", url);
  for (const [name, value] of Object.entries({ "X-CSRFToken": csrf, ...getSubmissionHeader(url) })) request.setRequestHeader(name, value);
  request.responseType = "json";
  request.upload.onprogress = ({ loaded, total }) => onProgress(Math.round((100 * loaded) / total));
  signal?.addEventListener("abort", () => request.abort());
  await new Promise((resolve) => {
    request.onloadend = resolve;
    request.send(body);
  });
  if (request.status === 201) {
    completeSubmission(url);
    return request.response;
  }
  throw new Error(request.response?.detail ?? (request.status ? `The server answered with error ${request.status}.` : "It did not arrive. Check the connection and add it again."));
}
