// Numbers and times as people read them.

const whole = new Intl.NumberFormat("en");
const short = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const tenths = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });
const cents = new Intl.NumberFormat("en", { style: "currency", currency: "USD" });
const fractions = new Intl.NumberFormat("en", { style: "currency", currency: "USD", maximumSignificantDigits: 2 });
const hours = new Intl.DateTimeFormat(undefined, { hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23" });

export const count = (number) => whole.format(number);
export const compact = (number) => short.format(number);
export const energy = (number) => (Math.abs(number) < 1e4 ? tenths : short).format(number);
export const signed = (number) => (number < 0 ? "−" : "+") + energy(Math.abs(number));
export const money = (usd) => (usd > 0 && usd < 0.01 ? fractions : cents).format(usd);
export const clock = (at) => hours.format(new Date(at));
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

export function duration(ms) {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 90_000) return `${tenths.format(ms / 1000)} s`;
  return ms < 5_400_000 ? `${tenths.format(ms / 60_000)} min` : `${tenths.format(ms / 3_600_000)} h`;
}
