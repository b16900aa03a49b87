// The Artifacts tab: the blackboard, with each artifact's versions and what changed between them.
import { download, emptyState, fill, h, iconButton, keyed } from "../../dom.js";
import { copy } from "../../notices.js";
import { addInlineRule, addTab } from "../extend.js";
import { clock, count, plural } from "../format.js";
import { markdown } from "../markdown.js";
import { cellLink, failure, loading } from "../widgets.js";

const LISTED = 300;
// A document can have millions of characters, which no browser lays out at once.
const PART = 60_000;

/** At a passage if `quote` is given. `where` may have its `version`, its `start` and its `place`, such as "page 3". */
export function openArtifact(app, slug, quote, where) {
  app.emit("tab", "artifacts");
  app.emit("artifact", { slug, quote, ...where });
}

addTab({ id: "artifacts", label: "Artifacts", order: 40, count: (app) => app.state.artifacts.size, mount });

addInlineRule({
  pattern: /`([\w.-]+)`/,
  render: ([, slug], app) => app.live.artifacts.has(slug)
    && h("button.link", { type: "button", onclick: () => openArtifact(app, slug) }, h("code", slug)),
});

function mount(panel, app) {
  const search = h("input", { type: "search", placeholder: "Find by slug", "aria-label": "Find an artifact", oninput: () => app.changed() });
  const [list, rest, reader] = [h(".slugs"), h("p.help"), h(".reader")];
  const shelf = h(".shelf", h(".shelf-list", search, list, rest), reader);
  const empty = emptyState("The blackboard is empty", "Cells write notes, drafts and findings here, and pass them to each other by slug.");
  panel.append(shelf, empty);
  let open = null;

  function show(request) {
    open = request.slug;
    read(reader, request, app);
    app.changed();
  }

  function slugButton(slug) {
    const button = h("button.quiet", { type: "button", title: slug, onclick: () => show({ slug }) }, h("span.clip", slug));
    button.refresh = () => (button.ariaPressed = String(slug === open));
    return button;
  }

  app.on("artifact", show);
  app.on("event", ({ type, data }) => ["artifact_put", "document_removed"].includes(type) && data.slug === open && !reader.pinned && show({ slug: open }));
  app.watch(panel, () => {
    const { artifacts } = app.state;
    const slugs = [...artifacts].filter((slug) => slug.toLowerCase().includes(search.value.trim().toLowerCase())).sort();
    shelf.hidden = !artifacts.size;
    empty.hidden = artifacts.size > 0;
    if (!artifacts.has(open) && slugs.length) show({ slug: slugs[0] });
    keyed(list, slugs.slice(0, LISTED), (slug) => slug, slugButton);
    rest.textContent = !slugs.length ? "No slug matches." : slugs.length > LISTED ? `And ${count(slugs.length - LISTED)} more. Search to find them.` : "";
  }, 250);
}

/** `request` is `{slug, version?, newest?, mode?, quote?, start?, place?, part?}`. */
async function read(reader, request, app) {
  const { slug, version, quote, mode = quote ? "Text" : "Formatted" } = request;
  const focused = reader.contains(document.activeElement) && document.activeElement.dataset.control;
  if (reader.request?.slug !== slug) fill(reader, loading());
  reader.request = request;
  try {
    const latest = request.newest ? null : await app.source.artifact(slug);
    const newest = request.newest ?? latest.version;
    const artifact = request.artifact ?? (latest && (version ?? newest) >= newest ? latest : await app.source.artifact(slug, version));
    const diff = mode === "Changes" && (await app.source.difference(slug, artifact.version));
    if (reader.request !== request) return;
    reader.pinned = artifact.version !== newest || mode === "Changes";
    const change = (changes) => read(reader, { ...request, mode, newest, version: artifact.version, artifact, part, ...changes }, app);
    const { content } = artifact;
    // `start` counts code points, so the quote is there or a little later.
    const at = quote ? content.indexOf(quote, request.start ?? 0) : -1;
    const part = request.part ?? (at < 0 ? 0 : Math.floor(at / PART) - (at < partStart(content, Math.floor(at / PART))));
    const [from, to] = [partStart(content, part), partStart(content, part + 1)];
    const body = {
      Formatted: () => markdown(tableHeadAbove(content, from) + content.slice(from, to), app),
      Text: () => (at >= from && at < to ? h("pre", content.slice(from, at), h("mark", quote), content.slice(at + quote.length, to)) : h("pre", content.slice(from, to))),
      Changes: () => changes(diff),
    }[mode]();
    const parts = mode !== "Changes" && to - from < content.length && partsOf(content, part, change);
    fill(reader, headOf(artifact, newest, mode, change, parts, at >= 0 && request.place, app), h(".scroller", { tabindex: 0, role: "group", "aria-label": slug }, body));
    if (focused) reader.querySelector(`[data-control="${focused}"]`)?.focus();
    reader.querySelector("mark")?.scrollIntoView({ block: "center" });
  } catch (error) {
    if (reader.request === request) fill(reader, h(".scroller", failure(error, () => read(reader, request, app))));
  }
}

/** At the start of a line, if one is near. */
function partStart(content, part) {
  const at = part * PART;
  return at >= content.length ? content.length : part && at + content.slice(at, at + 2000).indexOf("\n") + 1;
}

/** A part that begins within a table needs that table's header to be drawn as one. */
function tableHeadAbove(content, from) {
  const rule = from > 0 && content[from] === "|" ? content.lastIndexOf("\n| --- |", from) : -1;
  return rule < 0 ? "" : content.slice(content.lastIndexOf("\n", rule - 1) + 1, content.indexOf("\n", rule + 1) + 1);
}

function partsOf(content, part, change) {
  const last = Math.ceil(content.length / PART) - 1;
  const step = (name, label, to) => {
    const button = iconButton(name, label, () => change({ part: to }));
    button.dataset.control = name;
    button.disabled = to < 0 || to > last;
    return button;
  };
  return [step("left", "Earlier part", part - 1), h("span.small.muted.num", `Part ${count(part + 1)} of ${count(last + 1)}`), step("right", "Later part", part + 1)];
}

function originOf({ cell, source }, app) {
  if (/^https?:\/\//i.test(source?.url)) return ["Fetched from ", h("a", { href: source.url, target: "_blank", rel: "noopener noreferrer nofollow" }, String(source.url).slice(0, 120))];
  return source?.name ? `Read from ${source.name}` : cell ? ["Written by ", cellLink(cell, app)] : "Saved";
}

function headOf(artifact, newest, mode, change, parts, place, app) {
  const { slug, version, content, at, size = content.length } = artifact;
  const versions = h("select", { "aria-label": "Version", "data-control": "version", onchange: () => change({ version: Number(versions.value), artifact: null, part: 0 }) },
    Array.from({ length: newest }, (_, at) => h("option", { value: newest - at, selected: newest - at === version }, `Version ${newest - at}`)));
  const modes = ["Formatted", "Text", ...(newest > 1 ? ["Changes"] : [])].map((name) =>
    h("button.chip", { type: "button", "aria-pressed": String(name === mode), "data-control": name, onclick: () => change({ mode: name }) }, name));
  return h(".reader-head",
    h(".row", h("h2.grow.clip", slug), place && h("span.badge.warn.place", h("span.clip", place)),
      iconButton("copy", "Copy the artifact", () => copy(content)),
      iconButton("download", "Download the artifact", () => download(/^(?!doc\..*\.csv$).*\.(md|txt|csv|json|py)$/.test(slug) ? slug : `${slug}.md`, content))),
    h("p.small.muted", originOf(artifact, app), ` at ${clock(at)} · ${plural(size, "character")}`),
    h(".row", modes, h("span.grow"), parts, newest > 1 && versions));
}

function changes(diff) {
  if (!diff) return h("p.muted", "This version is the same as the one before.");
  const lines = diff.trimEnd().split("\n");
  const kinds = { "+": "add", "-": "del", "@": "hunk" };
  return h("pre.diff", lines.slice(Math.max(lines.findIndex((line) => line.startsWith("@@")), 0)).map((line) => h(`span.${kinds[line[0]] ?? ""}`, line)));
}
