// Money, tokens and turns of the current prompt, against its limits.
import { h } from "../dom.js";
import { compact, count, money } from "./format.js";
import { currentPrompt } from "./reducer.js";

const NEARLY = 0.8;
const GAUGES = [
  { label: "Money", limit: "max_cost_usd", format: money, used: (usage) => usage.cost_usd + usage.assumed_cost_usd },
  { label: "Tokens", limit: "max_tokens", format: compact, used: (usage) => usage.input_tokens + usage.output_tokens },
  { label: "Turns", limit: "max_turns", format: count, used: (usage) => usage.turns },
];

function gauge({ label, limit, format, used }) {
  const [value, ceiling, bar] = [h("b"), h("span"), h("i")];
  const track = h(".track", { role: "meter", "aria-label": label }, bar);
  const element = h(".gauge", h("span.eyebrow", label), h("span.num.clip", value, ceiling), track);
  element.refresh = ({ usage, limits }) => {
    const share = Math.min(used(usage) / limits[limit] || 0, 1);
    value.textContent = format(used(usage));
    ceiling.textContent = ` of ${format(limits[limit])}`;
    track.ariaValueNow = Math.round(share * 100);
    track.ariaValueText = value.textContent + ceiling.textContent;
    bar.style.width = share ? `max(${share * 100}%, 4px)` : "0";
    element.classList.toggle("nearly", share >= NEARLY);
  };
  return element;
}

export function mountMeter(element, app) {
  const gauges = GAUGES.map(gauge);
  const assumed = h("p.help");
  const body = h(".gauges", { hidden: true }, gauges, assumed);
  element.append(body);
  app.watch(element, () => {
    const prompt = currentPrompt(app.state);
    body.hidden = !prompt;
    if (!prompt) return;
    for (const each of gauges) each.refresh(prompt);
    assumed.hidden = !prompt.usage.assumed_cost_usd;
    assumed.textContent = `${money(prompt.usage.assumed_cost_usd)} of this is assumed, for calls whose outcome is unknown.`;
  });
}
