// The newest events, without gaps. It starts empty at the snapshot, and reaches back only when a view asks.

const PAGE = 1000;
const PAGES_AT_ONCE = 4;

export class Log {
  events = [];
  #loading = Promise.resolve();

  /** `after` is the number just before the first event held. */
  constructor(source, after, onLoad) {
    Object.assign(this, { source, after, onLoad });
  }

  at(seq) {
    return this.events[seq - this.after - 1];
  }

  /** Those held among the events from `first` to `last`. */
  between(first, last) {
    return this.events.slice(Math.max(first - this.after - 1, 0), Math.max(last - this.after, 0));
  }

  holds(seq) {
    return this.after < Math.max(seq, 1);
  }

  /** Resolves once every event from `seq` on is held. */
  reach(seq) {
    const load = () => this.#load(Math.max(seq - 1, 0));
    return (this.#loading = this.#loading.then(load, load));
  }

  async #load(wanted) {
    while (this.after > wanted) {
      const first = Math.max(wanted, this.after - PAGE * PAGES_AT_ONCE);
      const pages = [];
      for (let from = first; from < this.after; from += PAGE) {
        pages.push(this.source.events(from, Math.min(PAGE, this.after - from)));
      }
      const older = (await Promise.all(pages)).flat();
      if (older.length !== this.after - first) throw new Error("Part of the history did not arrive.");
      this.events = older.concat(this.events);
      this.after = first;
      this.onLoad();
    }
  }
}
