// Light, dark or as the system says. It runs before the page is drawn, so that nothing flashes.
{
  const system = matchMedia("(prefers-color-scheme: dark)");
  const apply = () => {
    const theme = localStorage.getItem("theme") ?? "system";
    document.documentElement.classList.toggle("dark", theme === "dark" || (theme === "system" && system.matches));
    for (const button of document.querySelectorAll("[data-theme]")) button.ariaPressed = button.dataset.theme === theme;
  };
  document.addEventListener("click", ({ target }) => {
    const button = target.closest("[data-theme]");
    if (!button) return;
    localStorage.setItem("theme", button.dataset.theme);
    apply();
  });
  document.addEventListener("DOMContentLoaded", apply);
  system.addEventListener("change", apply);
  apply();
}
