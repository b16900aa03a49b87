// What the monitor's views share: the state, the moment being shown, the selection, and when to draw.
import { Log } from "./log.js";
import { reduce, stateFrom } from "./reducer.js";

const PACE_MS = 100;

export class App {
  /** The state at the scrubber, or null when the view is live. */
  past = null;
  /** The id of the cell whose panel is open. */
  selected = null;
  /** For each cell that is streaming, its words so far and the offset at which they start. */
  drafts = new Map();
  #listeners = new Map();
  #watchers = new Set();
  #scheduled = false;

  /** `config` is `{organism, user, may: {prompt, manage}, offline, snapshot}`. */
  constructor(config, source) {
    this.config = config;
    this.source = source;
    this.live = stateFrom(config.snapshot);
    this.log = new Log(source, this.live.seq, () => this.changed());
  }

  /** What views draw. */
  get state() {
    return this.past ?? this.live;
  }

  /** Whether to offer controls: not to a viewer, in replay or offline. */
  get mayAct() {
    return this.config.may.prompt && !this.past;
  }

  /** Topics: `event` (each live one), `shown` (each one that the view steps over), `select`, `tab`, `artifact`. */
  on(topic, listener) {
    this.#listeners.set(topic, [...(this.#listeners.get(topic) ?? []), listener]);
  }

  emit(topic, value) {
    for (const listener of this.#listeners.get(topic) ?? []) listener(value);
  }

  /** Takes events from the socket. Repeats are dropped; false means that some are missing before these. */
  receive(events) {
    this.changed();
    for (const event of events) {
      if (event.seq <= this.live.seq) continue;
      if (event.seq > this.live.seq + 1) return false;
      this.log.events.push(event);
      reduce(this.live, event);
      if (["llm_turn", "model_retry", "cell_death"].includes(event.type)) this.drafts.delete(event.cell);
      if (["prompt_started", "prompt_paused"].includes(event.type)) this.drafts.clear();
      this.emit("event", event);
      if (!this.past) this.emit("shown", event);
    }
    return true;
  }

  /** Replaces a draft from offset `at`. A viewer who joined or reconnected in mid-sentence holds only its end. */
  receiveDelta({ cell, at, text }) {
    const draft = this.drafts.get(cell);
    const joins = draft && at >= draft.start && at <= draft.start + draft.text.length;
    this.drafts.set(cell, joins ? { ...draft, text: draft.text.slice(0, at - draft.start) + text } : { start: at, text });
    this.changed();
  }

  draftOf(cell) {
    const draft = !this.past && this.drafts.get(cell);
    return draft ? (draft.start ? "…" : "") + draft.text : "";
  }

  /** Shows the state just after event `seq`, or with null the live one. The log must hold every event. */
  seek(seq) {
    if (seq === null) {
      this.past = null;
    } else {
      const stepping = this.past && seq >= this.past.seq;
      if (!stepping) this.past = stateFrom();
      const events = this.log.between(this.past.seq + 1, seq);
      for (const event of events) reduce(this.past, event);
      if (stepping) for (const event of events.slice(-50)) this.emit("shown", event);
    }
    this.changed();
  }

  select(cell) {
    this.selected = cell;
    this.emit("select", cell);
    this.changed();
  }

  /** Calls `render()` soon after each change, at most every `pace` ms, while `element` is on the screen. */
  watch(element, render, pace = PACE_MS) {
    this.#watchers.add({ element, render, pace, due: 0, stale: true });
    this.#schedule();
  }

  changed() {
    for (const watcher of this.#watchers) watcher.stale = true;
    this.#schedule();
  }

  #schedule() {
    if (!this.#scheduled) requestAnimationFrame((now) => this.#render(now));
    this.#scheduled = true;
  }

  #render(now) {
    this.#scheduled = false;
    for (const watcher of this.#watchers) {
      if (!watcher.element.isConnected) this.#watchers.delete(watcher);
      else if (!watcher.stale || watcher.element.closest("[hidden], details:not([open]) > :not(summary)")) continue;
      else if (now < watcher.due) this.#schedule();
      else {
        Object.assign(watcher, { stale: false, due: now + watcher.pace });
        try {
          watcher.render();
        } catch (error) {
          reportError(error);
        }
      }
    }
  }
}
