// Signals, biomass and granted energy, travelling over the graph.
import { addOverlay } from "../extend.js";
import { signed } from "../format.js";
import { RADIUS, along, curve } from "../graph/layout.js";
import { disc, label, trace } from "../graph/paint.js";

const TRAVEL_MS = 800;
const LINGER_MS = 900;
const MOST = 60;

const CARGO = {
  signal: ({ data }) => ({ from: data.from, colour: "info" }),
  biomass: ({ data }) => ({ from: data.from, colour: "warn", text: signed(data.amount), delay: 250 }),
  energy: ({ data }) => data.amount > 0 && { from: data.peer, colour: "warn", text: signed(data.amount) },
};

let pulses = null;

function launch(event) {
  const cargo = Object.hasOwn(CARGO, event.type) && CARGO[event.type](event);
  if (!cargo?.from) return;
  pulses.push({ ...cargo, to: event.cell, start: performance.now() + (cargo.delay ?? 0) });
  if (pulses.length > MOST) pulses.pop();
}

function draw({ pen, app, colours, now, scale, still, nodeOf }) {
  if (!pulses) app.on("shown", launch);
  pulses = (pulses ?? []).filter((pulse) => now < pulse.start + TRAVEL_MS + (pulse.text ? LINGER_MS : 0));
  const size = 1 / Math.min(scale * 1.5, 1);
  for (const pulse of pulses) {
    const [from, to, colour, age] = [nodeOf(pulse.from), nodeOf(pulse.to), colours[pulse.colour], now - pulse.start];
    if (!from || !to || from === to || age < 0) continue;
    if (age > TRAVEL_MS) {
      const faded = still ? 0 : (age - TRAVEL_MS) / LINGER_MS;
      pen.globalAlpha = 1 - faded ** 2;
      label(pen, pulse.text, to.x - RADIUS - 22, to.y - 4 - 22 * faded, colour, 650, 13);
    } else if (still) {
      // Without motion, the path lights up instead.
      pen.beginPath();
      trace(pen, curve(from, to));
      Object.assign(pen, { strokeStyle: colour, lineWidth: 2.5 * size, globalAlpha: 1 });
      pen.stroke();
    } else {
      const [x, y] = along(curve(from, to), (1 - Math.cos((Math.PI * age) / TRAVEL_MS)) / 2);
      disc(pen, x, y, 9 * size, colour, 0.2);
      disc(pen, x, y, 4 * size, colour);
    }
  }
  return pulses.length > 0;
}

addOverlay({ draw });
