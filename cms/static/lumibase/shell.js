// What every screen has: the browser's time zone, menus, the sidebar toggle and copy buttons.

const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
document.cookie = `time_zone=${zone}; path=/admin; max-age=31536000; samesite=lax`;

function showSidebar(open) {
  document.getElementById("sidebar")?.classList.toggle("open", open);
  document.querySelector(".lb-sidebar-toggle")?.setAttribute("aria-expanded", open);
  if (open) document.querySelector("#sidebar summary").focus();
}

async function copy(button) {
  // Browsers offer the clipboard only to https and loopback addresses.
  if (!navigator.clipboard) return void prompt("Copy this:", button.dataset.copy);
  await navigator.clipboard.writeText(button.dataset.copy);
  const label = button.lastElementChild;
  button.dataset.label ??= label.textContent;
  label.textContent = "Copied";
  setTimeout(() => (label.textContent = button.dataset.label), 1500);
}

document.addEventListener("click", ({ target }) => {
  for (const menu of document.querySelectorAll(".lb-menu[open]")) menu.open = menu.contains(target);
  if (!target.closest("#sidebar")) showSidebar(Boolean(target.closest(".lb-sidebar-toggle")));
  const button = target.closest("[data-copy]");
  if (button) copy(button);
});

document.addEventListener("keydown", ({ key }) => {
  if (key !== "Escape") return;
  showSidebar(false);
  for (const menu of document.querySelectorAll(".lb-menu[open]")) {
    menu.open = false;
    menu.querySelector("summary").focus();
  }
});
