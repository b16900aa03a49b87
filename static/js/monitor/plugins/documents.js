// The Documents tab: the uploads, and a search of all that the organism holds.
import { documentRow, shelfOf } from "../../documents/shelf.js";
import { emptyState, fill, h, keyed, redraw } from "../../dom.js";
import { addPromptSection, addReducer, addTab, addWording } from "../extend.js";
import { failure } from "../widgets.js";
import { openArtifact } from "./artifacts.js";

const TYPING_MS = 150;
const MARKUP = /^(\[Page \d+\]\n|\|[ :|-]+\n|#{1,6} |\| )| \|$/gm;

const word = (type, say, more) => addWording(`document_${type}`, { group: "Tools", say, ...more });
word("added", (data) => `${data.name} was uploaded`);
word("progress", (data) => `${data.percent}% of ${data.slug} has been read`);
word("ready", (data) => `${data.name} has been read`, { tone: "ok" });
word("failed", (data) => `${data.name} could not be read. ${data.error}`, { tone: "bad" });
word("removed", (data) => `${data.by} removed ${data.name}`);
addReducer("document_removed", (state, { data }) => data.stub || state.artifacts.delete(data.slug));

const howMany = (app) => (app.config.offline ? 0 : shelfOf(app).documents.length);
addTab({ id: "documents", label: "Documents", order: 41, when: (app) => howMany(app) > 0, count: howMany, mount });

addPromptSection({
  order: 3,
  mount: (element, app, id) => app.watch(element, () => {
    const { status, seq } = app.state.prompts.get(id) ?? {};
    const waits = status === "queued" && howMany(app) > 0 && shelfOf(app).documents.some((each) => each.status === "reading" && each.seq < seq);
    redraw(element, [waits], () => waits && h("p.help", "It starts once the files before it have been read."));
  }, 400),
});

function mount(panel, app) {
  const query = h("input", { type: "search", placeholder: "Search documents, pages and artifacts", "aria-label": "Search", maxlength: 500 });
  const [list, results] = [h("ul.documents", { "aria-label": "Documents" }), h("div", { "aria-live": "polite" })];
  panel.append(h(".toolbar.document-search", query), h(".scroller", { tabindex: 0, role: "group", "aria-label": "Documents and passages" }, list, results));
  app.watch(list, () => {
    const named = shelfOf(app).documents.filter(({ name }) => name.toLowerCase().includes(query.value.trim().toLowerCase()));
    keyed(list, named, ({ seq }) => seq, (each) => documentRow(each, app));
  });

  let timer;
  async function search() {
    const words = query.value.trim();
    const shown = words && (await app.source.call("GET", `search/?limit=20&q=${encodeURIComponent(words)}`).then(
      (page) => (page.results.length ? h("ol.passages", page.results.map((hit) => passage(hit, words, app))) : emptyState("No passage matches", "Try words that the text would contain.")),
      (error) => failure(error, search)));
    if (words !== query.value.trim()) return;
    fill(results, shown);
    app.changed();
  }
  query.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(search, TYPING_MS);
  });
}

function passage({ slug, text, place, start, end }, words, app) {
  const name = shelfOf(app).documents.find((each) => each.slug === slug)?.name ?? slug;
  const own = [...text].slice(start - end).join(""); // without the header of its table
  const open = () => openArtifact(app, slug, own, { start, place });
  const sought = words.match(/[\p{L}\p{M}\p{N}]{2,}/gu) ?? [];
  const plain = text.replace(MARKUP, "").trim();
  const pieces = sought.length ? plain.split(new RegExp(`(?<![a-z])(${sought.join("|")})`, "giu")) : [plain];
  return h("li", h("button.link", { type: "button", onclick: open }, name, place && ` · ${place}`),
    h("p", pieces.map((piece, at) => (at % 2 ? h("b", piece) : piece))));
}
