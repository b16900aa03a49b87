// Replay: moves every view to any event. The history is fetched the first time that it is needed.
import { fill, h, icon, iconButton, redraw } from "../dom.js";
import { toast } from "../notices.js";
import { clock, count, plural } from "./format.js";

const TICK_MS = 50;
const SLOWEST_EVENTS_PER_SECOND = 7;
const LONGEST_PLAY_SECONDS = 45;

export function mountScrubber(element, app) {
  let wanted = null;
  let player = null;

  const play = h("button.quiet.small.icon-only", { type: "button", onclick: () => (player ? pause() : start()) });
  const step = (by) => () => go(app.state.seq + by);
  const range = h("input", { type: "range", min: 0, step: 1, "aria-label": "Replay position", oninput: () => go(range.valueAsNumber) });
  const position = h("span.position.num");
  const back = h("button.small", { type: "button", onclick: () => { go(null); range.focus(); } }, app.config.offline ? "To the end" : "Back to live");
  element.append(play, iconButton("left", "Previous event", step(-1)), iconButton("right", "Next event", step(1)), range,
    h(".scrubber-end", position, back));

  async function seek(seq) {
    wanted = seq === null || seq >= app.live.seq ? null : Math.max(seq, 0);
    app.changed();
    try {
      if (wanted !== null) await app.log.reach(1);
    } catch (error) {
      toast(error.message, "bad");
      wanted = null;
    }
    app.seek(wanted);
  }

  function go(seq) {
    pause();
    seek(seq);
  }

  function start() {
    let at = wanted ?? 0;
    const perSecond = Math.max(SLOWEST_EVENTS_PER_SECOND, app.live.seq / LONGEST_PLAY_SECONDS);
    seek(at);
    player = setInterval(() => {
      if (wanted === null) pause();
      else if (app.past) seek(Math.floor((at += (perSecond * TICK_MS) / 1000)));
    }, TICK_MS);
  }

  function pause() {
    clearInterval(player);
    player = null;
    app.changed();
  }

  app.on("replay", go);
  app.watch(element, () => {
    const [seq, last] = [wanted ?? app.live.seq, app.live.seq];
    const event = app.past && app.log.at(seq);
    element.classList.toggle("replaying", wanted !== null);
    element.inert = last === 0;
    range.max = last;
    range.value = seq;
    range.ariaValueText = `Event ${count(seq)} of ${count(last)}`;
    range.style.setProperty("--done", `${(100 * seq) / (last || 1)}%`);
    back.hidden = wanted === null;
    play.ariaLabel = play.title = player ? "Pause the replay" : "Replay";
    redraw(play, [!player], () => icon(player ? "pause" : "play"));
    if (wanted !== null && !app.past) fill(position, `Loading history, ${Math.round(100 - (100 * app.log.after) / last)}%`);
    else if (wanted === null) fill(position, last > 0 && h("span.wide-only", "Drag back to replay "), plural(last, "event"));
    else fill(position, event && `${clock(event.at)} · `, `${count(seq)} of ${count(last)}`);
  }, 30);
}
