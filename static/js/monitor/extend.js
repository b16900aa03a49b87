// How a feature joins the monitor. Every module in plugins/ is loaded before it starts, live and offline, and calls these.

export const tabs = [];
export const cellSections = [];
export const promptSections = [];
export const overlays = [];
export const inlineRules = [];
export const reducers = new Map();
export const wordings = new Map();
/** By tool: `(request, app) => node`, which an approval's card shows in place of its reason. */
export const approvalViews = new Map();

function inOrder(list) {
  return (item) => {
    list.push({ order: 50, ...item });
    list.sort((a, b) => a.order - b.order);
  };
}

/** `{id, label, order, when?(app), count?(app), mount(element, app)}`. It is mounted when first shown. */
export const addTab = inOrder(tabs);

/** `{label, order, open?, when?(app, cell), mount(element, app, cellId)}`. A fold in the cell panel. */
export const addCellSection = inOrder(cellSections);

/** `{order, mount(element, app, promptId)}`. Goes beneath each prompt's answer in the chat. */
export const addPromptSection = inOrder(promptSections);

/**
 * `{order, label?, when?(app), draw(frame)}`. Draws over the graph in its coordinates, and returns true to be drawn
 * again. `frame` is `{pen, app, colours, now, scale, still, nodeOf(cellId)}`. With a label, a person switches it on.
 */
export const addOverlay = inOrder(overlays);

/**
 * `{pattern, render(match, app)}`. Where Markdown's inline text matches `pattern`, which must begin at a
 * punctuation mark, `render` gives the node to show, or null to leave the text to Markdown.
 */
export function addInlineRule({ pattern, render }) {
  inlineRules.push({ pattern: new RegExp(pattern.source, `${pattern.flags}y`), render });
}

/** `reduce(state, event, cell, prompt)` changes the state in place, after the reducers that were added before it. */
export function addReducer(type, reduce) {
  reducers.set(type, [...(reducers.get(type) ?? []), reduce]);
}

/** `{group, tone?, note?, say(data, event)}`. `group` is its filter in the feed; a `note` also shows in the chat. */
export function addWording(type, wording) {
  wordings.set(type, wording);
}
