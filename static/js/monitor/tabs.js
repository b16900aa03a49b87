// The tabs beside the chat. On a narrow screen the chat becomes the first of them.
import { h, keyed, redraw } from "../dom.js";
import { tabs } from "./extend.js";
import { compact } from "./format.js";

const CHAT = { id: "chat", label: "Chat", count: (app) => app.state.requests.length };
const narrow = matchMedia("(max-width: 52rem)");

export function mountTabs(bar, panels, chat, app) {
  const mounted = new Map();
  let wanted = location.hash.slice(1);
  const offered = () => [...(narrow.matches ? [CHAT] : []), ...tabs.filter((tab) => tab.when?.(app) ?? true)];

  function show(id) {
    wanted = id;
    history.replaceState(history.state, "", `#${id}`);
    render();
    bar.byKey.get(id)?.scrollIntoView({ block: "nearest", inline: "nearest" });
    app.changed();
  }

  function button(tab) {
    const count = h("span.count");
    const element = h("button", { type: "button", role: "tab", id: `tab-${tab.id}`, onclick: () => show(tab.id) }, tab.label, count);
    element.refresh = () => {
      const number = tab.count?.(app);
      redraw(count, [number], () => number > 0 && compact(number));
    };
    return element;
  }

  function render() {
    const available = offered();
    const current = available.find((tab) => tab.id === wanted) ?? available[0];
    keyed(bar, available, (tab) => tab.id, button);
    for (const [id, element] of bar.byKey) {
      element.ariaSelected = String(id === current.id);
      element.tabIndex = id === current.id ? 0 : -1;
    }
    chat.hidden = narrow.matches && current !== CHAT;
    panels.hidden = current === CHAT;
    for (const [id, panel] of mounted) panel.hidden = id !== current.id;
    if (current === CHAT || mounted.has(current.id)) return;
    const panel = h(".panel", { role: "tabpanel", id: `panel-${current.id}`, "aria-labelledby": `tab-${current.id}` });
    mounted.set(current.id, panels.appendChild(panel));
    current.mount(panel, app);
  }

  bar.addEventListener("keydown", (event) => {
    const ids = offered().map((tab) => tab.id);
    const here = ids.indexOf(event.target.id.slice("tab-".length));
    const next = { ArrowLeft: here - 1, ArrowRight: (here + 1) % ids.length, Home: 0, End: -1 }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    show(ids.at(next));
    bar.byKey.get(wanted).focus();
  });
  narrow.addEventListener("change", () => app.changed());
  addEventListener("hashchange", () => offered().some((tab) => `#${tab.id}` === location.hash) && show(location.hash.slice(1)));
  app.on("tab", show);
  app.watch(bar, render);
  render();
}
