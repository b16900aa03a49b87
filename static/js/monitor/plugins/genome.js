// The Genome tab: the phenotypes that this organism can spawn. The server draws it.
import { h } from "../../dom.js";
import { addTab } from "../extend.js";
import { serverFragment } from "../widgets.js";

addTab({
  id: "genome",
  label: "Genome",
  order: 90,
  when: (app) => !app.config.offline,
  mount(panel, app) {
    const scroller = panel.appendChild(h(".scroller", { tabindex: 0, role: "group", "aria-label": "Phenotypes" }));
    serverFragment(scroller, app, `${app.config.urls.page}genome/`, ["phenotype_added", "organism_changed", "prompt_finished"]);
  },
});
