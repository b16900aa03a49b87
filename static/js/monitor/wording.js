// Events in words. A line is the event's cell, if it has one, and then what `say` gives.
import { h } from "../dom.js";
import { addWording, wordings } from "./extend.js";
import { clock, compact, energy, money, plural, signed } from "./format.js";
import { cellLink } from "./widgets.js";

export const LIMITS = {
  energy: "its energy budget", cost: "the spending limit", tokens: "the token limit",
  turns: "the turn limit", steps: "the step limit", time: "the time limit",
};
export const CAUSES = {
  rest: "dissolved as the organism came to rest", died: "ended itself", starvation: "starved",
  error: "died of an error", cancelled: "was cancelled", quarantine: "was stopped and quarantined",
};
export const STATE_NAMES = { active: "working", waiting: "waiting", idle: "idle", hibernating: "hibernating", dead: "ended" };
const STATES = { active: "is working", waiting: "is waiting", idle: "is idle", hibernating: "went into hibernation" };
const ENERGY_REASONS = { prompt: "for a new prompt", grant: "by a grant", wake: "for a waking" };

export const diedBadly = (cause) => ["error", "starvation", "quarantine"].includes(cause);
export const groupOf = (event) => wordings.get(event.type)?.group ?? "Other";

export function sentence({ type, data, ...event }) {
  try {
    return wordings.get(type).say(data, event);
  } catch {
    return `${type.replaceAll("_", " ")} ${JSON.stringify(data).slice(0, 200)}`;
  }
}

export function toneOf(event) {
  const { tone } = wordings.get(event.type) ?? {};
  return (typeof tone === "function" ? tone(event.data) : tone) || "";
}

export function eventLine(event, app, time = h("span.when", clock(event.at))) {
  return h(`li.event.${toneOf(event)}`, { "data-seq": event.seq }, time,
    h("span.what", event.cell != null && [cellLink(event.cell, app), " "], sentence(event)));
}

const because = (detail) => (detail ? `: ${detail}` : "");
const group = (name, types) => {
  for (const [type, wording] of Object.entries(types)) addWording(type, { group: name, ...(wording.say ? wording : { say: wording }) });
};

group("Prompts", {
  prompt_queued: (data) => `${data.payer ?? "Someone"} asked: ${data.text.slice(0, 160)}`,
  prompt_held: { tone: "warn", say: (data) => `The prompt was held${because(data.detail)}` },
  prompt_released: () => "The prompt was queued again",
  prompt_started: () => "The prompt started",
  prompt_resumed: { note: true, say: () => "The prompt resumed" },
  prompt_paused: { note: true, tone: "warn", say: (data) => `The prompt paused${because(data.detail)}` },
  prompt_closing: { note: true, tone: "warn", say: (data) => `Reached ${LIMITS[data.reason]}; writing a partial answer` },
  prompt_finished: {
    tone: (data) => (data.status === "failed" ? "bad" : data.stop_reason === "answered" ? "ok" : "warn"),
    say: (data) => (data.status !== "done" ? `The prompt ${data.status === "failed" ? "failed" : "was stopped"}${because(data.error)}`
      : data.stop_reason in LIMITS ? `The prompt ended at ${LIMITS[data.stop_reason]}` : "The prompt was answered"),
  },
  organism_changed: (data) => `${data.by ?? "Zygote"} changed the organism's ${data.fields.join(", ").replace("ttl_seconds", "time to live")}`,
});

group("Cells", {
  cell_boot: () => "woke as the root",
  cell_spawned: {
    note: (data) => !data.node,
    say: (data) => (data.node ? `woke as the node ${data.node} of #${data.parent}` : `was spawned by #${data.parent}${because(data.task)}`),
  },
  cell_state: (data) => STATES[data.state] ?? `is ${data.state}`,
  cell_adopted: (data) => `was adopted by #${data.parent}`,
  cell_death: {
    note: (data) => data.cause !== "rest",
    tone: (data) => diedBadly(data.cause) && "bad",
    say: (data) => `${CAUSES[data.cause] ?? "died"}${because(data.detail)}`,
  },
  phenotype_added: { note: true, tone: "ok", say: (data) => `${data.revived ? "brought back" : "invented"} ${data.name}${because(data.description)}` },
});

group("Models", {
  llm_turn: (data) => `called ${data.model}${data.purpose ? ` (${data.purpose})` : ""}: `
    + `${compact(data.input_tokens)} tokens in, ${compact(data.output_tokens)} out, ${money(data.cost_usd)}`,
  usage_assumed: { tone: "warn", say: (data) => `lost track of ${plural(data.calls, "model call")}, counted as ${money(data.cost_usd)}` },
  model_retry: { note: true, tone: "warn", say: (data) => `will retry in ${energy(data.seconds)} s${because(data.detail)}` },
  model_fallback: { note: true, tone: "warn", say: (data) => `uses ${data.used} in place of ${data.wanted}` },
  compaction: (data) => `summarised ${plural(data.messages, "message")} to fit its context`,
});

group("Tools", {
  tool_call: {
    tone: (data) => data.refused && "warn",
    say: (data) => (data.refused ? `was refused ${data.tool}: ${data.refused}` : `used ${data.tool}${data.arguments ? ` (${data.arguments})` : ""}`),
  },
  artifact_put: { note: true, say: (data, { cell }) => `${cell ? "wrote" : "Saved"} ${data.slug} (${plural(data.size, "character")})` },
  artifact_expired: (data) => `${data.slug} expired`,
});

group("Signals", {
  signal: (data) => `heard${data.from ? ` from #${data.from}` : ""}${because(data.text)}`,
  progress: { note: true, say: (data) => `${data.percent == null ? "notes" : `is at ${Math.round(data.percent)}%`}${because(data.text)}` },
  no_consumer: { tone: "warn", say: (data) => `found nobody listening to ${data.subject}` },
});

group("Energy", {
  energy: (data) => `${signed(data.amount)} energy ${ENERGY_REASONS[data.reason] ?? ""}${data.peer ? ` ${data.amount < 0 ? "to" : "from"} #${data.peer}` : ""}`,
  biomass: { tone: "ok", say: (data) => `earned ${energy(data.amount)} biomass from #${data.from}, whose answer was worth ${energy(data.value)}` },
});
