// Starts Swagger UI from a file, since the Content-Security-Policy allows no inline script.
const { schema, csrf } = document.getElementById("api").dataset;
const html = document.documentElement;
const dark = html.dataset.theme ? html.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
html.classList.toggle("dark-mode", dark);

const FIRST = ["organisms", "prompts", "cells", "events", "artifacts", "copies", "phenotypes", "providers", "models"];
const rank = (tag) => (FIRST.includes(tag) ? FIRST.indexOf(tag) : FIRST.length);

SwaggerUIBundle({
  url: schema,
  dom_id: "#api",
  deepLinking: true,
  defaultModelsExpandDepth: 0,
  tagsSorter: (a, b) => rank(a) - rank(b) || a.localeCompare(b),
  validatorUrl: null,
  requestInterceptor(request) {
    if (request.method && request.method !== "GET") request.headers["X-CSRFToken"] = csrf;
    return request;
  },
});
