// The Wiring tab: a tissue's graph with its traffic, beside the trace, the dead letters and the history.
import { fill, h, redraw } from "../../dom.js";
import { compact } from "../format.js";
import { currentPrompt } from "../reducer.js";
import { holding } from "../widgets.js";
import { diagram, pair } from "./diagram.js";
import { openEditor } from "./editor.js";
import { fetchInto, mountHistory, mountLetters } from "./records.js";
import { Hops, showTrace, within } from "./trace.js";

const still = matchMedia("(prefers-reduced-motion: reduce)");

/** `outermost()` gives the scopes of the root, if it is a tissue, and of the tissues that were spawned. */
export function mountWiring(element, app, outermost) {
  const view = { scope: outermost()[0], prompt: null, signal: null, focus: "", graph: null };
  const hops = new Hops();
  const set = (changes) => {
    Object.assign(view, changes);
    app.changed();
  };
  const [crumbs, prompts, controls, status, trace] = [h(".row.crumbs"), h("div"), h(".row"), h("div"), h(".stack.tight")];
  const picture = h(".picture", { tabindex: 0, role: "group", "aria-label": "The wiring" });
  const find = h("input", { type: "search", hidden: true, "aria-label": "Find a node", placeholder: "Find a node", oninput: () => set({ focus: find.value }) });
  fill(element, h(".toolbar", crumbs, find, controls), h(".tissue", picture, sidebar(app, [prompts, status, trace])));

  const enter = (scope) => set({ scope, focus: (find.value = "") });
  const onNode = (name) => {
    if (view.graph.nodes[name].kind === "tissue") enter(within(view.scope, name));
    else if (hops.cells.has(within(view.scope, name))) app.select(hops.cells.get(within(view.scope, name)));
  };
  const draw = (graph) => {
    view.graph = graph;
    const names = Object.keys(graph.nodes);
    find.hidden = names.length <= 60;
    app.changed();
    return diagram(graph, { label: `The tissue ${graph.phenotype}`, onNode, focus: view.focus ? names.filter((name) => name.includes(view.focus)) : [] });
  };
  let [mutations, drawn] = [0];
  app.on("event", ({ type }) => (mutations += type === "mutation"));
  app.on("shown", ({ type, data }) => type === "signal" && data.wire?.scope === view.scope && pulse(picture, data.wire));

  app.watch(element, () => {
    const prompt = app.state.prompts.get(view.prompt) ?? currentPrompt(app.state);
    if (prompt) holding(prompt.seq, status, app);
    hops.update(app, prompt);
    const source = graphSource(app, view.scope, hops);
    const wanted = JSON.stringify([view.scope, view.focus, mutations, source.key]);
    if (drawn !== wanted) fetchInto(picture, source.load, draw).then(() => (picture.scrollLeft = (picture.scrollWidth - picture.clientWidth) / 2));
    drawn = wanted;
    redraw(crumbs, [view.scope, outermost().length], () => breadcrumbs(app, view.scope, outermost(), enter));
    redraw(controls, [app.mayAct, view.scope], () => app.mayAct && h("button.small", { type: "button", onclick: () => openEditor(app, view.scope) }, "Rewire…"));
    redraw(prompts, [app.state.prompts.size, prompt?.id], () => promptChoice(app, prompt, (id) => set({ prompt: id, signal: null })));
    showTraffic(picture, app, view.scope, hops, showTrace(trace, hops, view, app));
  });
}

/** The graph of today; in replay, that before the next mutation; and offline, the edges that signals took. */
function graphSource(app, scope, hops) {
  if (app.config.offline) {
    const edges = new Map([...hops.byId.values()].filter((hop) => hop.scope === scope).map(({ from, to }) => [pair(from, to), { from, to }]));
    const names = [...edges.values()].flatMap(Object.values).filter((name) => name !== "in" && name !== "out");
    const phenotypeOf = (name) => app.live.cells.get(hops.cells.get(within(scope, name)))?.phenotype ?? "";
    const kindOf = (name) => ([...hops.cells.keys()].some((key) => key.startsWith(`${within(scope, name)}/`)) ? "tissue" : "cell");
    const node = (name) => [name, { phenotype: phenotypeOf(name), kind: kindOf(name) }];
    return { key: [...edges.keys()], load: async () => ({ phenotype: scope, nodes: Object.fromEntries([...new Set(names)].map(node)), edges: [...edges.values()] }) };
  }
  const next = app.past && app.log.between(app.past.seq + 1, app.live.seq).find(({ type, data }) => type === "mutation" && data.scope === scope);
  if (next) return { key: next.seq, load: async () => (await app.source.call("GET", `mutations/${Number(next.data.id)}/`)).before };
  return { load: () => app.source.call("GET", `wiring/?scope=${encodeURIComponent(scope)}`) };
}

function breadcrumbs(app, scope, outermost, enter) {
  const path = scope.split("/").filter(Boolean);
  const top = outermost.includes(path[0]) ? path.shift() : "";
  const nameOf = (each) => (each ? `${app.live.cells.get(Number(each))?.phenotype} #${each}` : app.config.organism.root ?? "root");
  const crumb = (label, to) => (to === scope ? h("strong", label) : h("button.link", { type: "button", onclick: () => enter(to) }, label));
  return [
    outermost.length > 1 && h("select", { "aria-label": "Tissue", onchange: ({ target }) => enter(target.value) },
      outermost.map((each) => h("option", { value: each, selected: each === top }, nameOf(each)))),
    (outermost.length === 1 || path.length > 0) && crumb(nameOf(top), top),
    path.map((name, at) => [h("span.muted", "/"), crumb(name, within(top, path.slice(0, at + 1).join("/")))]),
  ];
}

function promptChoice(app, chosen, choose) {
  const all = [...app.state.prompts.values()];
  return all.length > 1 && h("select", { "aria-label": "Prompt to trace", onchange: ({ target }) => choose(target.value === all.at(-1).id ? null : target.value) },
    all.map((prompt, at) => h("option", { value: prompt.id, selected: prompt === chosen }, `${at + 1}. ${prompt.text.slice(0, 50)}`)).reverse());
}

function sidebar(app, trace) {
  const pages = [["Trace", (page) => fill(page, trace)]];
  if (!app.config.offline) pages.push(["Dead letters", mountLetters], ["History", mountHistory]);
  const bodies = pages.map(() => h(".stack.tight.records-page", { hidden: true, tabindex: 0 }));
  const buttons = pages.map(([label], at) => h("button", { type: "button", onclick: () => show(at) }, label));
  const mounted = new Set();
  function show(chosen) {
    bodies.forEach((body, at) => (body.hidden = at !== chosen));
    buttons.forEach((button, at) => (button.ariaCurrent = at === chosen ? "true" : null));
    if (!mounted.has(chosen)) pages[chosen][1](bodies[chosen], app);
    mounted.add(chosen);
    app.changed();
  }
  show(0);
  return h(".aside", h(".tabs", buttons), bodies);
}

function showTraffic(picture, app, scope, hops, path) {
  const traced = new Set(path.filter((hop) => hop.scope === scope && hop.id != null).map((hop) => pair(hop.from, hop.to)));
  for (const wire of picture.querySelectorAll(".wire")) {
    const passed = hops.traffic.get(within(scope, wire.dataset.edge));
    wire.classList.toggle("traced", traced.has(wire.dataset.edge));
    wire.querySelector(".traffic").textContent = passed ? `×${compact(passed)}` : "";
  }
  for (const node of picture.querySelectorAll(".node")) {
    node.dataset.state = app.state.cells.get(hops.cells.get(within(scope, node.dataset.node)))?.state ?? "";
  }
}

function pulse(picture, { from, to }) {
  const line = picture.querySelector(`[data-edge="${CSS.escape(pair(from, to))}"] .line`);
  if (line && !still.matches && !line.getAnimations().length) line.animate({ strokeWidth: [5, 2], stroke: ["var(--info)", "var(--info)"] }, 600);
}
