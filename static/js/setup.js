// The list of a provider's models: filters it, and opens the price fields when they are needed.
import { on } from "./dom.js";

on("input", "[data-filter]", (box) => {
  const wanted = box.value.trim().toLowerCase();
  for (const row of document.querySelector(box.dataset.filter).children) {
    row.hidden = !row.querySelector("input").value.toLowerCase().includes(wanted);
  }
});
on("keydown", "[data-filter]", (box, event) => {
  if (event.key !== "Enter") return;
  event.preventDefault(); // it would submit a choice that the filter may have hidden
  document.querySelector(`${box.dataset.filter} > :not([hidden]) input`)?.click();
});

function openFieldsIfNeeded() {
  if (document.querySelector("[data-needs-price]:checked, [data-nothing-listed]")) {
    document.querySelector("#by-hand").open = true;
  }
}
document.addEventListener("change", openFieldsIfNeeded);
document.addEventListener("htmx:after:swap", openFieldsIfNeeded);
