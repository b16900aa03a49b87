// Turns events into state, for the live view, replay and the offline file alike.
// Cells and prompts have the fields of their REST objects, so a snapshot plus later events equals a fresh snapshot.
import { addReducer, reducers } from "./extend.js";

/** `elders` is the highest id among the cells that were born before the latest prompt started. */
export function stateFrom({ seq = 0, cells = [], prompts = [], artifacts = [], requests = [], elders = 0, ...rest } = {}) {
  const byId = (items) => new Map(items.map((item) => [item.id, item]));
  return { ...rest, seq, elders, requests, cells: byId(cells), prompts: byId(prompts), artifacts: new Set(artifacts) };
}

export function reduce(state, event) {
  state.seq = event.seq;
  const cell = state.cells.get(event.cell);
  if (cell && typeof event.data.energy === "number") cell.energy = event.data.energy;
  for (const apply of reducers.get(event.type) ?? []) {
    try {
      apply(state, event, cell, state.prompts.get(event.prompt));
    } catch (error) {
      // An imported history may hold anything, and one odd event must not stop the rest.
      console.warn(`Event ${event.seq} could not be applied.`, error);
    }
  }
}

export const isUnfinished = (prompt) => ["queued", "running", "paused"].includes(prompt.status);

/** The prompt that is being worked on, else the last one that was. */
export function currentPrompt(state) {
  const prompts = [...state.prompts.values()].filter((prompt) => prompt.stop_reason !== "held");
  const unfinished = prompts.filter(isUnfinished);
  return unfinished.find((prompt) => prompt.status !== "queued") ?? unfinished[0] ?? prompts.at(-1);
}

addReducer("prompt_queued", (state, { seq, at, prompt: id, data }) => state.prompts.set(id, {
  id, seq, created_at: at, text: data.text, payer: data.payer, model: data.model || null, limits: { ...data.limits },
  status: "queued", stop_reason: null, answer: null, error: null,
  usage: { turns: 0, input_tokens: 0, output_tokens: 0, cost_usd: 0, assumed_cost_usd: 0 },
}));

addReducer("prompt_held", (state, { data }, cell, prompt) => Object.assign(prompt, { stop_reason: "held", error: data.detail }));
addReducer("prompt_released", (state, event, cell, prompt) => Object.assign(prompt, { stop_reason: null, error: null }));

for (const type of ["prompt_started", "prompt_resumed"]) {
  addReducer(type, (state, event, cell, prompt) => Object.assign(prompt, { status: "running", stop_reason: null, error: null }));
}
addReducer("prompt_started", (state) => {
  for (const id of state.cells.keys()) state.elders = Math.max(state.elders, id);
});

addReducer("prompt_paused", (state, { data }, cell, prompt) => {
  Object.assign(prompt, { status: "paused", stop_reason: data.reason, error: data.detail || null });
});

addReducer("prompt_finished", (state, { data }, cell, prompt) => Object.assign(prompt, {
  status: data.status,
  stop_reason: data.stop_reason || null,
  answer: data.answer || (data.status === "done" ? "" : null),
  error: data.error || null,
  usage: { ...prompt.usage, ...data.usage },
}));

addReducer("request_opened", (state, { cell, prompt, data }) => {
  state.requests.push({ ...data, cell, prompt });
  state.requests.sort((a, b) => a.cell - b.cell || (a.id < b.id ? -1 : 1));
});
addReducer("request_closed", (state, { data }) => (state.requests = state.requests.filter(({ id }) => id !== data.id)));
addReducer("prompt_finished", (state, event) => (state.requests = state.requests.filter(({ prompt }) => prompt !== event.prompt)));

function born(state, { cell: id, data }, lineage) {
  const fresh = { turns: 0, tokens: 0, cost_usd: 0, model: null, cause: null };
  state.cells.set(id, { id, phenotype: String(data.phenotype), energy: data.energy, ...fresh, ...lineage });
}
addReducer("cell_boot", (state, event) => born(state, event, { parent: null, generation: 0, state: "idle" }));
addReducer("cell_spawned", (state, event) => {
  const { parent, generation, parent_energy } = event.data;
  born(state, event, { parent, generation, state: "active" });
  if (parent_energy != null) state.cells.get(parent).energy = parent_energy;
});

addReducer("cell_state", (state, { data }, cell) => (cell.state = data.state));
addReducer("cell_adopted", (state, { data }, cell) => (cell.parent = data.parent));
addReducer("cell_death", (state, { data }, cell) => Object.assign(cell, { state: "dead", cause: data.cause }));

addReducer("llm_turn", (state, { data }, cell, prompt) => {
  if (prompt) {
    prompt.usage.turns += 1;
    for (const amount of ["input_tokens", "output_tokens", "cost_usd"]) prompt.usage[amount] += data[amount];
  }
  if (cell) {
    cell.turns += 1;
    cell.tokens += data.input_tokens + data.output_tokens;
    cell.cost_usd += data.cost_usd;
    if (data.purpose !== "judge") cell.model = data.model;
  }
});
addReducer("usage_assumed", (state, { data }, cell, prompt) => (prompt.usage.assumed_cost_usd += data.cost_usd));

addReducer("artifact_put", (state, { data }) => state.artifacts.add(data.slug));
addReducer("artifact_expired", (state, { data }) => state.artifacts.delete(data.slug));
