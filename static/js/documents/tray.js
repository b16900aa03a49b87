// Above the prompt box: the files on their way, being read, or added since the last prompt.
import { keyed } from "../dom.js";
import { app } from "../monitor/live.js";
import { toast } from "../notices.js";
import { acceptFiles, sendFile } from "./files.js";
import { documentRow, shelfOf } from "./shelf.js";

const [form, tray] = ["composer", "tray"].map((id) => document.getElementById(id));
const shelf = shelfOf(app);
const transit = new Set();
const added = new Set();
let queue = Promise.resolve();
let promptWaits = false;

const isSending = () => [...transit].some(({ status }) => status === "sending");

function add(file) {
  const stop = new AbortController();
  const item = { name: file.name, size: file.size, status: "sending", percent: 0 };
  const change = (fields) => Object.assign(item, fields) && app.changed();
  item.dismiss = () => {
    stop.abort();
    transit.delete(item);
    app.changed();
  };
  transit.add(item);
  queue = queue.then(async () => {
    try {
      added.add((await sendFile(app.source, file, (percent) => change({ percent }), stop.signal)).seq);
      await shelf.refresh();
      transit.delete(item);
    } catch (error) {
      change({ status: "failed", error: error.message });
      if (promptWaits) toast(`Your prompt was not sent, since ${file.name} did not arrive.`, "warn");
      holdPrompt(false);
    }
    app.changed();
    if (!promptWaits || isSending()) return;
    holdPrompt(false);
    form.requestSubmit();
  });
}

function holdPrompt(waits) {
  promptWaits = waits;
  form.classList.toggle("held", waits);
}

acceptFiles(form, document.getElementById("chat"), (files) => {
  app.emit("replay", null);
  if (document.getElementById("chat").hidden) app.emit("tab", "chat");
  files.forEach(add);
  app.changed();
});

// The server holds a prompt back for files that it has. For those still on their way, the page does.
document.addEventListener("submit", (event) => {
  if (event.target !== form || !isSending()) return;
  event.preventDefault();
  event.stopPropagation();
  holdPrompt(true);
}, { capture: true });
form.addEventListener("sent", () => added.clear());
addEventListener("beforeunload", (event) => isSending() && event.preventDefault());

app.watch(tray, () => {
  const prompts = [...app.live.prompts.values()];
  // A failure stays in view until the prompt that it concerns has been followed by another.
  const since = (status) => prompts.at(status === "failed" ? -2 : -1)?.seq ?? 0;
  const recent = shelf.documents.filter(({ seq, status }) => status === "reading" || seq > since(status) || added.has(seq));
  keyed(tray, [...recent, ...transit], (item) => item.seq ?? item, (item) => documentRow(item, app));
});
