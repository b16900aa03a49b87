// Starts the monitor in a saved file, on the history that the file holds.
import { App } from "./app.js";
import { start } from "./views.js";

const config = JSON.parse(document.getElementById("monitor-data").textContent);
const { events, transcripts, artifacts } = config.history;

function versionOf(slug, version) {
  const versions = Object.hasOwn(artifacts, slug) ? artifacts[slug] : [];
  const found = versions.at(version ? version - 1 : -1);
  if (!found) throw new Error("This artifact is not in the file.");
  return found;
}

const app = new App(config, {
  transcript: async (cell, after = -1) => (transcripts[cell] ?? []).filter((entry) => entry.number > after),
  artifact: async (slug, version) => versionOf(slug, version),
  difference: async (slug, version) => versionOf(slug, version).diff ?? versionOf(slug, 1).content.replace(/^/gm, "+"),
});
app.receive(events);
start(app);
