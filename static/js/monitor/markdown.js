// Markdown from a model, as DOM nodes. No HTML is ever parsed: elements come only from the parser's own tokens,
// raw HTML stays text, links are web or mail addresses, and an image is shown as a link, never loaded.
import MarkdownIt from "../../vendor/markdown-it/markdown-it.js";
import { h } from "../dom.js";
import { inlineRules } from "./extend.js";

const SAFE_ADDRESS = /^(https?:\/\/|mailto:)/i;
const LONGEST = 200_000;
const parser = new MarkdownIt({ html: false, linkify: true, breaks: true });
parser.linkify.set({ fuzzyLink: false });

parser.inline.ruler.after("text", "plugins", (state, silent) => {
  // Silent runs only look for the end of a link's label, where a match would read as a nested link.
  if (silent) return false;
  for (const { pattern, render } of inlineRules) {
    pattern.lastIndex = state.pos;
    const match = pattern.exec(state.src);
    const node = match && pattern.lastIndex <= state.posMax && render(match, state.env.app);
    if (!node) continue;
    state.push("node", "", 0).meta = node;
    state.pos += match[0].length;
    return true;
  }
  return false;
});

function link(address, ...children) {
  if (!SAFE_ADDRESS.test(address)) return h("span", children);
  return h("a", { href: address, title: address, target: "_blank", rel: "noopener noreferrer nofollow" }, children);
}

function container(token) {
  switch (token.type) {
    case "link_open": return link(token.attrGet("href"));
    case "ordered_list_open": return h("ol", { start: token.attrGet("start") });
    case "th_open": case "td_open": return h(token.attrGet("style")?.endsWith("right") ? `${token.tag}.num` : token.tag);
    default: return h(token.hidden ? "span" : token.tag);
  }
}

function leaf(token) {
  switch (token.type) {
    case "node": return token.meta;
    case "code_inline": return h("code", token.content);
    case "fence": case "code_block": return h("pre", h("code", token.content.trimEnd()));
    case "softbreak": case "hardbreak": return h("br");
    case "hr": return h("hr");
    case "image": return link(token.attrGet("src"), `[image: ${token.content || "not loaded"}]`);
    default: return token.content;
  }
}

function build(tokens, root) {
  const open = [root];
  for (const token of tokens) {
    const parent = open.at(-1);
    if (token.type === "inline") build(token.children, parent);
    else if (token.nesting < 0) open.pop();
    else if (token.nesting === 0) parent.append(leaf(token));
    else {
      open.push(container(token));
      parent.append(token.tag === "table" ? h(".table-wrap", { tabindex: 0 }, open.at(-1)) : open.at(-1));
    }
  }
  return root;
}

/** The text sits under one of the page's h2s, so its own headings go from h3 down, and skip no level. */
function nestHeadings(tokens) {
  const above = [];
  for (const token of tokens.filter(({ type }) => type === "heading_open")) {
    while (above.at(-1) >= token.tag) above.pop();
    token.tag = `h${Math.min(2 + above.push(token.tag), 6)}`;
  }
  return tokens;
}

export function markdown(text, app) {
  if (text.length > LONGEST) return h("pre", text);
  return build(nestHeadings(parser.parse(text, { app })), h(".prose"));
}
