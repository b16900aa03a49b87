// Builds elements from values. Strings always become text, so nothing that a model or a person wrote can be markup.

/** `h("a.button", {href, onclick}, "text", child, [more])`. Attributes and children that are null or false are left out. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  if (classes.length) element.className = classes.filter(Boolean).join(" ");
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (name === "style") for (const pair of Object.entries(value)) element.style.setProperty(...pair);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, rest);
}

/** Replaces an element's children. */
export function fill(element, ...children) {
  const fragment = new DocumentFragment();
  for (const child of children.flat(Infinity)) if (child != null && child !== false && child !== "") fragment.append(child);
  element.replaceChildren(fragment);
  return element;
}

export function icon(name) {
  const [svg, use] = ["svg", "use"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("class", "icon");
  svg.setAttribute("aria-hidden", "true");
  use.setAttribute("href", `#icon-${name}`);
  svg.append(use);
  return svg;
}

export function iconButton(name, label, onclick) {
  return h("button.quiet.small.icon-only", { type: "button", "aria-label": label, title: label, onclick }, icon(name));
}

/** Calls `handler(element, event)` for events on or within elements that match, including ones added later. */
export function on(type, selector, handler) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handler(element, event);
  });
}

/**
 * Makes `parent` hold one element for each item, in order. An element is made once for its key and then kept,
 * so focus, selections and open folds survive; if it has a `refresh(item)` method, that is called each time.
 */
export function keyed(parent, items, keyOf, make) {
  const old = parent.byKey ?? new Map();
  parent.byKey = new Map(items.map((item) => [keyOf(item), old.get(keyOf(item)) ?? make(item)]));
  for (const [key, element] of old) if (!parent.byKey.has(key)) element.remove();
  let next = parent.firstChild;
  for (const item of items) {
    const element = parent.byKey.get(keyOf(item));
    if (element === next) next = next.nextSibling;
    else parent.insertBefore(element, next);
    element.refresh?.(item);
  }
}

/** Fills an element from `draw()`, but only when `inputs` differ from last time. */
export function redraw(element, inputs, draw) {
  if (element.inputs?.length === inputs.length && inputs.every((input, at) => input === element.inputs[at])) return;
  element.inputs = inputs;
  fill(element, draw());
}

export function emptyState(title, text, ...actions) {
  return h(".empty", h("h2", title), h("p", text), actions);
}

export function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "text/plain;charset=utf-8" }));
  h("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}
