// The live page of an evolution. It asks the server for what has changed, until the evolution ends.
import { fill, h, iconButton, keyed, on, redraw } from "../dom.js";
import { clock, count } from "../monitor/format.js";
import { markdown } from "../monitor/markdown.js";
import { Dish, HUES } from "./dish.js";
import { drawFitness } from "./fitness.js";

const LEAST_WAIT_MS = 400;
const STATUSES = {
  judging: ["info", "Being judged"], unscored: ["bad", "Not scored"], alive: ["ok", "Alive"], culled: ["", "Died out"],
  crowded: ["warn", "Too like a better idea"], duplicate: ["warn", "Duplicate"], champion: ["ok", "Champion"],
};
const ENDINGS = { generations: ["ok", "Done"], plateau: ["ok", "Done, on a plateau"], limit: ["warn", "Reached its limit"], stopped: ["warn", "Stopped early"] };

const part = (id) => document.getElementById(id);
const address = part("evolution").dataset.report;
const ideas = new Map();
const log = [];
const shown = { leaders: 25, log: 100 };
let report, chosen;

export const dish = new Dish(part("dish"), choose);

const fixed = (score) => score?.toFixed(2) ?? "–";
const badge = ([tone, text]) => h(`span.badge.${tone}`, text);
const dot = (operator) => h(`span.dot.hue-${HUES[operator]}`);
const ideaLink = (id) => h("button.link", { type: "button", onclick: () => choose(id) }, `#${id}`);
const joined = (items, word) => items.map((item, at) => [at > 0 && word, item]);

function choose(id) {
  chosen = id;
  drawChoice();
  part("idea").scrollIntoView({ block: "nearest" });
}

function describe(idea) {
  const children = [...ideas.values()].filter(({ parents }) => parents.includes(idea.id));
  const bouts = report.bouts.filter(({ first, second }) => idea.id === first || idea.id === second);
  return [
    h(".card-head", h("h2", `Idea #${idea.id}`), badge(idea.status === "alive" && idea.id === report.champion?.id ? ["ok", "Best so far"] : STATUSES[idea.status])),
    h("p.muted.small", dot(idea.operator), `Generation ${idea.generation}, ${idea.operator}`, idea.parents.length > 0 && [" of ", joined(idea.parents.map(ideaLink), " and ")],
      idea.duplicate_of && [". It repeats ", ideaLink(idea.duplicate_of)]),
    markdown(idea.text),
    idea.score != null && h("dl.facts.scores", [["Fitness", idea.score], ...Object.entries(idea.scores)].map(([name, score], at) => [
      h("dt", at ? name : h("strong", name)), h("dd", h("progress", { value: score, "aria-label": name })), h("dd.num", fixed(score)),
    ])),
    idea.criticism && h(".stack.tight", h("h3", idea.score == null ? "What went wrong" : "Criticism"), h("p.as-typed.muted", idea.criticism)),
    bouts.length > 0 && h(".stack.tight", h("h3", "The final"), bouts.map(({ first, second, winner, reason }) =>
      h("p.small", h("strong", winner ? (winner === idea.id ? "Won" : "Lost") : "No result"), ` as ${first === idea.id ? "A" : "B"} against `, ideaLink(first === idea.id ? second : first), ". ", h("span.muted", reason)))),
    children.length > 0 && h("p.small", "Offspring: ", joined(children.map(({ id }) => ideaLink(id)), ", ")),
  ];
}

/** Until a person chooses an idea, the page follows the best one. */
function drawChoice() {
  const idea = ideas.get(chosen ?? report.champion?.id) ?? ideas.values().next().value;
  dish.mark(chosen);
  redraw(part("idea"), [idea, report.bouts.length, report.generations.length, report.champion?.id], () => (idea ? describe(idea) : h("p.muted", "No idea has been written yet.")));
  const scored = [...ideas.values()].filter(({ score, status }) => score != null && status !== "duplicate");
  scored.sort((one, other) => (other.status === "champion") - (one.status === "champion") || other.score - one.score || one.id - other.id);
  keyed(part("leaders"), scored.slice(0, shown.leaders), ({ id }) => id, ({ id, operator, text, score }) => {
    const crown = badge(STATUSES.champion);
    const button = h("button", { type: "button", onclick: () => choose(id) }, dot(operator), h("span.muted.num", `#${id}`), h("span.clip.grow", text.slice(0, 200)), crown, h("strong.num", fixed(score)));
    return Object.assign(h("li", button), {
      refresh({ status }) {
        button.ariaCurrent = String(id === part("idea").inputs[0]?.id);
        crown.hidden = status !== "champion";
      },
    });
  });
  part("more-leaders").hidden = scored.length <= shown.leaders;
}

function draw() {
  const { ending, generations, operators, params } = report;
  const planned = Math.max(Math.min(Number(params.generations) || 1, 1000), generations.length);
  const stage = generations.length < planned ? `Generation ${generations.length + 1} of ${planned}` : "The final";
  redraw(part("status"), [ending, stage], () => badge(ENDINGS[ending] ?? ["info", [h("span.spinner"), stage]]));
  part("problem").textContent = report.problem;
  drawFitness(part("fitness"), generations, planned);
  fill(part("operators"), operators.map((each) => h("tr", h("th", { scope: "row" }, dot(each.operator), each.operator),
    [count(each.count), count(each.failed), fixed(each.mean), fixed(each.best), each.operator === "seed" ? "–" : count(each.improved)].map((figure) => h("td.num", figure)))));
  redraw(part("params"), [], () => Object.entries(params).map(([name, value]) => [h("dt", name), h("dd", JSON.stringify(value))]));
  keyed(part("log"), log.slice(-shown.log).reverse(), ({ seq }) => seq, ({ at, text }) => h("li", h("span.muted.num", clock(at)), h("span", text)));
  part("more-log").hidden = log.length <= shown.log;
  drawChoice();
}

function take(news) {
  if (news.seq === report?.seq && news.ending === report.ending) return;
  report = news;
  for (const idea of news.ideas) ideas.set(idea.id, idea);
  for (const line of news.log) log.push(line);
  dish.update(news.ideas, news.champion);
  draw();
}

function trouble(text) {
  Object.assign(part("trouble"), { textContent: text, hidden: !text });
}

/** Says whether there is more to come. */
async function look() {
  // The prompt first: if it has ended, the report that follows is the whole story.
  const about = await fetch(address.replace(/evolution\/.*/, ""));
  if (about.status >= 500) throw new Error(about.statusText);
  if (!about.ok) return trouble("You can no longer see this evolution. Reload the page.");
  const prompt = await about.json();
  const response = await fetch(`${address}&after=${report?.seq ?? 0}`);
  if (response.ok) take(await response.json());
  else if (response.status !== 404) throw new Error(response.statusText);
  const unfinished = !prompt.finished_at;
  if (prompt.status === "paused") trouble(`The prompt is paused. ${prompt.error ?? ""}`);
  else trouble(prompt.error ?? (report || unfinished ? "" : "This prompt ran no evolution."));
  return unfinished && (!report?.ending || report.ending === "stopped");
}

async function follow() {
  for (let more = true; more;) {
    const began = performance.now();
    if (!document.hidden) more = await look().catch(() => trouble("Zygote cannot be reached. Trying again…") ?? true);
    // A large evolution takes the server longer, so it is asked less often.
    await new Promise((wake) => setTimeout(wake, Math.min(Math.max(LEAST_WAIT_MS, 4 * (performance.now() - began)), 5000)));
  }
}

fill(part("zoom"), iconButton("minus", "Zoom out", () => dish.camera.zoomBy(1 / 1.4)), iconButton("plus", "Zoom in", () => dish.camera.zoomBy(1.4)), iconButton("fit", "Fit", () => dish.fit()));
on("click", "[data-view]", (button) => {
  for (const tab of button.parentElement.children) tab.ariaCurrent = tab === button ? "true" : null;
  dish.show(button.dataset.view);
});
on("click", "#more-leaders, #more-log", (button) => {
  shown[button.id.slice("more-".length)] *= 4;
  draw();
});
follow();
