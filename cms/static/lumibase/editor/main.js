// The form of an item or page.

import { $, releaseDetached } from "./dom.js";
import { fieldView } from "./fields.js";
import { resumeProgress, showProgress } from "./live.js";
import { startLocaleTabs } from "./locales.js";
import { startPreview } from "./preview.js";
import { hasUnsaved, save } from "./saving.js";
import { startSchedule } from "./schedule.js";
import { followTitle } from "./slugs.js";
import { config, on, values, view } from "./state.js";

function viewOf(field) {
  const disabled = !view.entry.editable.includes(field.name);
  return fieldView(field, values, { disabled, onSet: field.name === config.titleField ? followTitle : null });
}

function drawFields() {
  $("#fields").replaceChildren(...config.fields.map(viewOf));
  releaseDetached();
}

function showStanding() {
  const { panel, badges, title, url } = view.entry;
  $("#panel").innerHTML = panel;
  $("#badges").innerHTML = badges;
  if (url) history.replaceState(null, "", url);
  if (title && !config.singleton) {
    document.title = document.title.replace($("h1").textContent, () => title);
    $("h1").textContent = title;
  }
}

// Following a link saves first, so that nobody is asked about changes that an autosave would have kept.
async function leaveBy(event) {
  const link = event.target.closest("a[href]:not([target], [href^='#'], .richtext a)");
  if (!link || !hasUnsaved() || !view.entry.autosaves || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  await save("autosave");
  location.assign(link.href);
}

on("locale", drawFields);
on("replaced", (name) => {
  $(`#fields > [data-key="${name}"]`).replaceWith(viewOf(config.fields.find((field) => field.name === name)));
  releaseDetached();
});
on("saved", ({ intent, version }) => {
  showStanding();
  if (intent === "publish") showProgress(version);
  else $("#live").hidden ||= Boolean($("#live [data-settled]"));
  for (const stale of document.querySelectorAll("#content > .lb-note")) stale.remove();
});

$("#entry").addEventListener("submit", (event) => {
  event.preventDefault();
  save(event.submitter?.value ?? "save");
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  $("[form=entry][value=save]")?.click();
});
document.addEventListener("click", leaveBy);
document.addEventListener("visibilitychange", () => document.hidden && view.entry.autosaves && save("autosave"));
addEventListener("beforeunload", (event) => hasUnsaved() && event.preventDefault());

resumeProgress();
drawFields();
showStanding();
startLocaleTabs();
startSchedule();
startPreview();
for (const button of document.querySelectorAll(".lb-header button:disabled")) button.disabled = false;
if (!view.entry.id) $("#fields input")?.focus();
