// Adds and removes the variants of a new trial. Each change asks the server for the plan.
import { on } from "../dom.js";

const variants = document.getElementById("variants");

function changed() {
  document.getElementById("add-variant").disabled = variants.children.length >= variants.dataset.most;
  variants.dispatchEvent(new Event("change", { bubbles: true }));
}

on("click", "#add-variant", () => {
  variants.appendChild(variants.lastElementChild.cloneNode(true)).querySelector("select").focus();
  changed();
});

on("click", "[data-remove]", (button) => {
  button.closest(".variant").remove();
  changed();
  document.getElementById("add-variant").focus();
});
