// Keeps the one WebSocket open. Each connection asks for what follows the last event held, so nothing is lost or doubled.
import { parseExactly } from "./json.js";

const FIRST_WAIT_MS = 250;
const LONGEST_WAIT_MS = 5000;
const PAST_THE_LOG = 4400;

/** `report` hears "live", "reconnecting", "gone" (no longer theirs to see) or "signed-out". */
export function connect(app, report) {
  let socket, timer;
  let wait = FIRST_WAIT_MS;
  let ended = false;

  function open() {
    if (ended) return;
    clearTimeout(timer);
    if (socket) {
      socket.onclose = socket.onmessage = socket.onopen = null;
      socket.close();
    }
    const origin = location.origin.replace(/^http/, "ws");
    socket = new WebSocket(`${origin}/ws/organisms/${app.config.organism.id}/?after=${app.live.seq}`);
    socket.onopen = () => {
      wait = FIRST_WAIT_MS;
      report("live");
      if (app.selected) announce();
    };
    socket.onmessage = (message) => {
      const { events, delta } = parseExactly(message.data);
      if (events && !app.receive(events)) open();
      if (delta) app.receiveDelta(delta);
    };
    socket.onclose = retry;
  }

  async function retry({ code }) {
    // The log is shorter than what the page holds, as after a database was restored.
    if (code === PAST_THE_LOG) return location.reload();
    report("reconnecting");
    timer = setTimeout(open, wait * (1 + Math.random()));
    wait = Math.min(wait * 2, LONGEST_WAIT_MS);
    // A browser does not say why a socket was refused, but REST does.
    const status = await app.source.call("GET", "").then(() => 200, (error) => error.status);
    if (![401, 403, 404].includes(status)) return;
    ended = true;
    report(status === 404 ? "gone" : "signed-out");
  }

  function announce() {
    if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify({ open_cell: app.selected }));
  }

  app.on("select", announce);
  // A socket that slept through a change of network can look open and be dead.
  addEventListener("online", open);
  document.addEventListener("visibilitychange", () => document.hidden || open());
  open();
}
