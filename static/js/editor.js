// The phenotype editor follows its kind: a script, tool or tissue starts from an example, and has no system prompt.
const { kind, more, system_prompt: prompt } = document.getElementById("editor").elements;
const starters = JSON.parse(document.getElementById("starters").textContent);

function showPrompt() {
  prompt.closest(".field").hidden = kind.value in starters && !prompt.value && !prompt.ariaInvalid;
}

kind.addEventListener("change", () => {
  const untouched = !more.value.trim() || Object.values(starters).includes(more.value);
  if (untouched) more.value = starters[kind.value] ?? "";
  showPrompt();
});
showPrompt();
