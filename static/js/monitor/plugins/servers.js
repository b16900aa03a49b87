// The Servers tab: each MCP server that cells have asked for, as they last found it. Also the web's events in words.
import { h, redraw } from "../../dom.js";
import { addReducer, addTab, addWording } from "../extend.js";
import { clock, plural } from "../format.js";

const STATUSES = { ok: ["ok", "Up"], degraded: ["warn", "Some tools left out"], down: ["bad", "Down"] };
const servers = new Map();
let asked = false;

function learn(health) {
  if (health.status in STATUSES && health.seq > (servers.get(health.server)?.seq ?? 0)) servers.set(health.server, health);
}

/** The page's snapshot holds no health, so what happened before it is asked for once. */
function known(app) {
  if (!asked && !app.config.offline) {
    asked = true;
    app.source.list("servers/").then((found) => { found.forEach(learn); app.changed(); }, console.warn);
  }
  return [...servers.values()];
}

function card({ server, status, detail, tools, left_out: leftOut, at }) {
  const [tone, label] = STATUSES[status];
  return h("section.card.stack.tight",
    h(".card-head", h(".row", h("strong", server), h(`span.badge.${tone}`, label)), h("span.muted.small", `${plural(tools, "tool")} · ${clock(at)}`)),
    detail && h("p.small", detail),
    Object.entries(leftOut ?? {}).map(([name, why]) => h("p.small", h("code", name), ` ${why}`)));
}

addReducer("server_health", (state, { seq, at, data }) => learn({ ...data, seq, at }));

addTab({
  id: "servers",
  label: "Servers",
  order: 80,
  when: (app) => known(app).length > 0,
  count: () => [...servers.values()].filter(({ status }) => status !== "ok").length,
  mount(panel, app) {
    const list = h(".stack");
    panel.append(h(".scroller", { tabindex: 0, role: "group", "aria-label": "MCP servers" }, list));
    app.watch(list, () => redraw(list, [known(app).map(({ seq }) => seq).join()], () => known(app).map(card)));
  },
});

addWording("server_health", {
  group: "Tools",
  note: (data) => data.status !== "ok",
  tone: (data) => data.status !== "ok" && STATUSES[data.status]?.[0],
  say: (data) => (data.status === "down" ? `cannot use the server ${data.server}: ${data.detail}`
    : `has ${plural(data.tools, "tool")} of the server ${data.server}${data.status === "ok" ? "" : `, without ${Object.keys(data.left_out).join(", ")}`}`),
});
addWording("web_search", { group: "Tools", note: true, say: (data) => `searched ${data.service} for “${data.query}”: ${plural(data.urls.length, "result")}` });
addWording("web_failed", { group: "Tools", note: true, tone: "warn", say: (data) => `could not ${data.what}: ${data.detail}` });
