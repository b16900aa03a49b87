// An evolution's events in words, and the way to its page from beneath the answer.
import { h, icon, redraw } from "../../dom.js";
import { addPromptSection, addReducer, addWording } from "../extend.js";

const WORDS = {
  evolution_started: ({ params }) => `began to evolve a population of ${params.population}`,
  idea_born: ({ idea, operator, text }) => `wrote idea ${idea} (${operator}): ${text.slice(0, 160)}`,
  idea_scored: ({ idea, score }) => `scored idea ${idea} at ${score.toFixed(2)}`,
  idea_failed: ({ idea, detail }) => `lost idea ${idea}: ${detail}`,
  generation_ended: ({ generation, best, mean }) => `ended generation ${generation}: best ${best.toFixed(2)}, mean ${mean.toFixed(2)}`,
  finalists_met: ({ first, second, winner }) => `set idea ${first} against idea ${second}: ${winner ? `${winner} won` : "no result"}`,
  evolution_crowned: ({ idea }) => `crowned idea ${idea}`,
};
for (const [type, say] of Object.entries(WORDS)) addWording(type, { group: "Evolution", say, tone: type === "idea_failed" && "warn" });

/** By the number of the event that began each: those from before the page loaded, and those since. */
const starts = new Map();
let earlier;
addReducer("evolution_started", (state, event) => starts.set(event.seq, event));

addPromptSection({
  order: 5,
  mount(element, app, id) {
    if (app.config.offline) return;
    earlier ??= app.source.list("evolutions/").then((found) => {
      for (const start of found) starts.set(start.seq, start);
      app.changed();
    }, () => {});
    const links = element.appendChild(h(".row", { hidden: true }));
    app.watch(element, () => {
      const own = [...starts.values()].filter(({ prompt }) => prompt === id).sort((one, other) => one.seq - other.seq);
      links.hidden = !own.length;
      redraw(links, [own.length], () => own.map(({ cell }, at) =>
        h("a.button.small", { href: `/prompts/${id}/evolution/${at ? `?number=${at + 1}` : ""}` }, icon("fork"), own.length > 1 ? `Evolution of #${cell}` : "Open the evolution")));
    }, 400);
  },
});
