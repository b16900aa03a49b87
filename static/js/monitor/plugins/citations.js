// Citations: each opens its source at the passage, and one whose quote is not there is flagged.
import { h, icon, redraw } from "../../dom.js";
import { addInlineRule, addPromptSection, addWording } from "../extend.js";
import { plural } from "../format.js";
import { openArtifact } from "./artifacts.js";

// cells/life/citations.py has the same pattern.
const CITATION = /\[\[ *([^\s[\]"“”]{1,300}) *: *["“]((?:(?!\[\[).){0,4000}?)["”] *\]\]/s;
const RETRY_MS = 3000;

const missing = (citations) => citations.filter(({ found }) => !found).length;
addWording("citations", {
  group: "Tools",
  note: (data) => Array.isArray(data.citations) && data.citations.some((each) => !each?.found),
  tone: (data) => Array.isArray(data.citations) && data.citations.some((each) => !each?.found) && "warn",
  say: ({ citations }) => `cited ${plural(citations.length, "passage")}${missing(citations) ? `, of which ${missing(citations)} could not be found` : ""}`,
});

// Markdown drops the indent of a wrapped line, and the backslash before a bar in a table.
const keyOf = (slug, quote) => `${slug} ${String(quote).replace(/[\s\\]+/g, "")}`;
let verdicts;

/** What the runtime found, by slug and quote, and also by prompt: a later upload can change the verdict on a quote. */
function verdictsOf(app) {
  if (verdicts) return verdicts;
  verdicts = new Map();
  function learn(seq, prompt, citations) {
    for (const citation of Array.isArray(citations) ? citations.filter(Boolean) : []) {
      const key = keyOf(citation.slug, citation.quote);
      for (const each of [key, `${prompt} ${key}`]) if (!(verdicts.get(each)?.seq > seq)) verdicts.set(each, { ...citation, seq });
    }
    app.changed();
  }
  const hear = ({ seq, type, prompt, data }) => type === "citations" && learn(seq, prompt, data.citations);
  const fetchEarlier = () => app.source.list("citations/?limit=1000").then(
    (answers) => answers.forEach(({ seq, prompt, citations }) => learn(seq, prompt, citations)),
    ({ status }) => status < 500 || setTimeout(fetchEarlier, RETRY_MS));
  app.log.events.forEach(hear);
  app.on("event", hear);
  if (!app.config.offline) fetchEarlier();
  return verdicts;
}

function verdictOn(slug, quote, element, app) {
  const prompt = element.closest("[data-prompt]")?.dataset.prompt;
  return verdictsOf(app).get(prompt ? `${prompt} ${keyOf(slug, quote)}` : keyOf(slug, quote));
}

function labelOf(slug, { source, place } = {}) {
  const name = /^https?:/.test(source) && URL.canParse(source) ? new URL(source).hostname : source || slug;
  return /^page \d+$/.test(place) ? [name, `p. ${place.slice(5)}`] : [name];
}

addInlineRule({
  pattern: CITATION,
  render([, slug, quote], app) {
    const element = h("span");
    const draw = () => {
      const [verdict, exists] = [verdictOn(slug, quote, element, app), app.live.artifacts.has(slug)];
      redraw(element, [verdict, exists], () => chip(slug, quote, verdict, exists, app));
    };
    draw();
    app.watch(element, draw, 250);
    return element;
  },
});

function chip(slug, quote, verdict, exists, app) {
  const state = verdict?.found ? "found" : verdict || !exists ? "missing" : "unchecked";
  const [name, page] = labelOf(slug, verdict);
  const why = {
    found: `Found in ${verdict?.source || `${slug}, which a cell or a person wrote`}${verdict?.place ? `, ${verdict.place}` : ""}.`,
    missing: exists ? `These words are not in ${slug}.` : `This organism has no ${slug}.`,
    unchecked: "This quote has not been checked.",
  }[state];
  const { passage = quote, version, start, place } = verdict?.found ? verdict : {};
  const open = () => openArtifact(app, slug, state === "missing" ? undefined : passage, { version, start, place });
  return h(`button.citation.${state}`, { type: "button", title: `“${quote}”\n${why}`, disabled: !exists, onclick: open },
    state !== "unchecked" && icon(state === "found" ? "check" : "close"), h("span.clip", name), page && h("span", page), state === "missing" && h("span", exists ? "quote not found" : "not found"));
}

addPromptSection({
  order: 4,
  mount(element, app, id) {
    let [answer, cited] = [null, []];
    app.watch(element, () => {
      const now = app.state.prompts.get(id)?.answer ?? "";
      if (now !== answer) [answer, cited] = [now, [...now.matchAll(new RegExp(CITATION, "gs"))]];
      const wrong = [...new Set(cited.map(([, slug, quote]) => verdictOn(slug, quote, element, app)))].filter((verdict) => verdict && !verdict.found);
      redraw(element, wrong, () => wrong.length > 0 && h(".notice.warn.stack.tight.unfounded",
        h("p", h("strong", `${plural(wrong.length, "citation")} could not be found.`), " Do not rely on what rests on:"),
        h("ul", wrong.slice(0, 10).map(({ slug, quote }) => h("li", h("q", String(quote).slice(0, 200)), ` in ${slug}`)))));
    }, 250);
  },
});
