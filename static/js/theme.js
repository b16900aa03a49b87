// A classic script in the head, so that the chosen theme is set before the first paint.
{
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  const systemTheme = () => (system.matches ? "dark" : "light");
  const changed = () => document.dispatchEvent(new Event("themechange"));

  // The admin shares this setting, and stores "auto" for the system's.
  if (["light", "dark"].includes(localStorage.theme)) root.dataset.theme = localStorage.theme;
  system.addEventListener("change", changed);

  document.addEventListener("click", (event) => {
    if (!event.target.closest("[data-theme-switch]")) return;
    const theme = (root.dataset.theme ?? systemTheme()) === "dark" ? "light" : "dark";
    // Choosing the system's theme goes back to following the system.
    if (theme === systemTheme()) {
      delete root.dataset.theme;
      localStorage.removeItem("theme");
    } else {
      root.dataset.theme = localStorage.theme = theme;
    }
    changed();
  });
}
