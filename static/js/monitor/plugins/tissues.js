// Tissues in the monitor: their tab, their events in words, and the graphs on the approval of a mutation.
import { h, on } from "../../dom.js";
import { addReducer, addTab, addWording, approvalViews } from "../extend.js";
import { comparison } from "../tissues/diagram.js";
import { openEditor } from "../tissues/editor.js";
import { fetchInto } from "../tissues/records.js";
import { mountWiring } from "../tissues/wiring.js";

const scopes = new Set(JSON.parse(document.getElementById("tissue-scopes")?.textContent ?? "[]"));
let monitor;

addReducer("cell_boot", (state, { data }) => data.kind === "tissue" && scopes.add(""));
addReducer("signal", (state, { data }) => /^\d+$/.test(data.wire?.scope) && scopes.add(data.wire.scope));

addTab({
  id: "wiring", label: "Wiring", order: 15,
  when(app) {
    if (!monitor && app.config.offline) {
      for (const { data } of app.log.events) if (/^\d*$/.test(data.wire?.scope)) scopes.add(data.wire.scope);
    }
    monitor = app;
    return scopes.size > 0;
  },
  mount: (element, app) => mountWiring(element, app, () => [...scopes]),
});

addWording("dead_letter", { group: "Signals", note: true, tone: "warn", say: (data) => `has a dead letter (${data.code}): ${data.detail}` });
addWording("mutation", {
  group: "Cells", note: true, tone: "ok",
  say: (data, { cell }) => `${cell ? "" : `${data.by} `}rewired ${data.scope || "the tissue"}: ${data.summary.join("; ")}`,
});
addWording("tissue_imported", { group: "Cells", say: (data) => `${data.by} imported the tissue ${data.phenotype}` });

approvalViews.set("mutate", ({ text, arguments: call }, app) => {
  const graphs = h("div");
  // The preview is checked against today's wiring, which a replay has left behind.
  if (app.past || app.config.offline) return h("p.help", text);
  fetchInto(graphs, () => app.source.call("POST", "mutations/preview/", { scope: call.scope, diff: call.diff }), comparison);
  return h(".stack.tight", h("p", `It would rewire ${call.scope || "the tissue"}. `, call.reason), graphs);
});

on("click", "[data-mutation]", (button) => openEditor(monitor, "", JSON.parse(button.dataset.mutation)));
on("click", "[data-suggest]", (button) => {
  const box = document.querySelector("#composer textarea");
  box.value = button.dataset.suggest;
  box.form.requestSubmit();
});
