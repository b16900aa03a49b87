// The cell panel's energy ledger: each event that changed the cell's energy.
import { h, keyed } from "../../dom.js";
import { addCellSection } from "../extend.js";
import { energy, signed } from "../format.js";
import { holding } from "../widgets.js";

const REASONS = {
  cell_boot: () => "Born",
  cell_spawned: ({ cell, data }, id) => (cell === id ? `Spawned by #${data.parent}` : `Spawned ${data.phenotype} #${cell}`),
  llm_turn: () => "Model turn",
  tool_call: ({ data }) => `Used ${data.tool}`,
  biomass: ({ data }) => `Biomass from #${data.from}`,
  compaction: () => "Compaction",
  energy: ({ data }) => (data.reason === "prompt" ? "New prompt"
    : `${data.reason === "wake" ? "Waking" : "Grant"}${data.peer ? ` ${data.amount < 0 ? "to" : "from"} #${data.peer}` : ""}`),
};

function linesOf(events, id) {
  const lines = [];
  let balance = 0;
  for (const event of events) {
    const after = event.cell === id ? event.data.energy : event.data.parent === id ? event.data.parent_energy : null;
    if (typeof after !== "number" || after === balance) continue;
    lines.push({ event, change: after - balance, balance: after });
    balance = after;
  }
  return lines;
}

addCellSection({
  label: "Energy ledger",
  order: 30,
  mount(body, app, id) {
    const [rows, status] = [h("tbody"), h("div")];
    body.append(h("table.ledger", h("thead", h("tr", h("th", "For"), h("th.num", "Change"), h("th.num", "Left"))), rows), status);
    app.watch(body, () => {
      if (!holding(1, status, app)) return;
      keyed(rows, linesOf(app.log.between(1, app.state.seq), id), ({ event }) => event.seq, ({ event, change, balance }) =>
        h("tr", h("td", REASONS[event.type]?.(event, id) ?? event.type.replaceAll("_", " ")),
          h(`td.num.${change > 0 ? "gain" : ""}`, signed(change)), h("td.num", energy(balance))));
    }, 500);
  },
});
