// A notice beneath each answer whose work ran on another model than the one that was named.
import { h, redraw } from "../../dom.js";
import { addPromptSection } from "../extend.js";

let eventsByPrompt;

/** The snapshot holds no fallbacks, so the earlier ones are fetched once. */
function getFallbackEvents(app, promptId) {
  if (!eventsByPrompt) {
    eventsByPrompt = new Map();
    const addEvent = (event) => {
      if (event.type !== "model_fallback") return;
      eventsByPrompt.set(event.prompt, [...(eventsByPrompt.get(event.prompt) ?? []), event]);
      app.changed();
    };
    app.log.events.forEach(addEvent);
    app.on("event", addEvent);
    if (!app.config.offline) app.source.list("events/?type=model_fallback&limit=1000").then((events) => events.forEach(addEvent), console.warn);
  }
  return (eventsByPrompt.get(promptId) ?? []).filter((event) => event.seq <= app.state.seq);
}

addPromptSection({
  order: 5,
  mount(element, app, promptId) {
    app.watch(element, () => {
      const sentences = new Set(getFallbackEvents(app, promptId).map(({ data }) => `${data.used} was used in place of ${data.wanted}.`));
      const text = [...sentences].join(" ");
      redraw(element, [text], () => text && h("p.notice.warn", h("strong", "Another model."), " ", text));
    });
  },
});
