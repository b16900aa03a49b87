// Starts the monitor on the page's snapshot, and follows the organism from there.
import { emptyState, fill, h } from "../dom.js";
import { App } from "./app.js";
import { mountComposer } from "./composer.js";
import { parseExactly } from "./json.js";
import { connect } from "./socket.js";
import { RestSource } from "./source.js";
import { start } from "./views.js";

const LABELS = { live: "Live", reconnecting: "Reconnecting…" };
const ENDINGS = {
  gone: ["This organism is gone", "It was decomposed, or it is no longer shared with you.", "/", "Go to your organisms"],
  "signed-out": ["You are signed out", "The organism goes on working. Sign in to follow it again.", "", "Sign in"],
};

const config = parseExactly(document.getElementById("monitor-data").textContent);
export const app = new App(config, new RestSource(config));

start(app);
mountComposer(app);

connect(app, (status) => {
  if (status in ENDINGS) {
    const [title, text, href, label] = ENDINGS[status];
    fill(document.getElementById("main"), h("h1.sr-only", "Organism"), emptyState(title, text, h("a.button.primary", { href }, label)));
    return;
  }
  const light = document.getElementById("connection");
  if (!light) return;
  light.dataset.status = status;
  light.firstElementChild.textContent = LABELS[status];
});

/** The title counts what waits for this person, so that it shows from another tab. */
function entitle() {
  const waiting = app.live.requests.filter(({ prompt }) => app.live.prompts.get(prompt)?.payer === config.user).length;
  document.title = `${waiting ? `(${waiting}) ` : ""}${config.organism.name} · Zygote`;
}

entitle();
app.on("event", ({ type, data }) => {
  if (type === "organism_changed") {
    config.organism.name = data.name;
    for (const element of document.querySelectorAll("[data-organism-name]")) element.textContent = data.name;
  }
  if (["organism_changed", "request_opened", "request_closed"].includes(type)) entitle();
});
