// Sends the fields that changed, with what they held before, so that the server can merge. One request at a time.

import { $, button, h } from "./dom.js";
import { notify, showErrors } from "./errors.js";
import { request } from "./http.js";
import { config, emit, labels, on, same, values, view } from "./state.js";

const PAUSE = 1500;
const LONGEST_WAIT = 15000;
const REFUSED = { publish: "Not published", schedule: "Not scheduled" };
const DONE = { autosave: "Draft saved", save: "Draft saved", publish: "Published", schedule: "Schedule saved" };

// What the server holds, as far as this form knows, and at which revision.
const base = structuredClone(values);
let revision = view.entry.revision;
let queue = Promise.resolve();
let timer, waitingSince, errors = [];

const say = (text, className = "lb-help") => Object.assign($("#save-state"), { textContent: text, className });
const changedFields = () => view.entry.editable.filter((name) => !same(values[name], base[name]));
const fieldOf = (error) => error.path?.split(".")[0];
export const hasUnsaved = () => changedFields().length > 0;

// Takes over what others saved. A field that is in use stays behind, and so the next save merges again.
function adopt(merged, quietly) {
  Object.assign(labels, merged.labels);
  let complete = true;
  for (const { name } of config.fields) {
    if (same(merged.values[name], base[name])) continue;
    const inUse = !same(values[name], base[name]) || (quietly && $(`#fields > [data-key="${name}"]:focus-within`));
    if (inUse) complete = false;
    else {
      base[name] = structuredClone((values[name] = merged.values[name]));
      emit("replaced", name);
    }
  }
  return complete;
}

function accept(answer, changes, intent) {
  for (const name in changes) base[name] = answer.saved.includes(name) ? changes[name] : view.entry.id ? base[name] : null;
  if (answer.leave) return location.assign(answer.leave);
  if (!answer.merged || adopt(answer.merged, intent === "autosave")) revision = answer.entry.revision;
  view.entry = answer.entry;
  if (answer.merged) notify("info", "Someone else changed this entry too. Their changes were merged with yours.");
  emit("saved", { intent, version: answer.version });
}

function askAboutConflict(markup) {
  const dialog = $("#conflict");
  dialog.innerHTML = markup;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue ? Object.fromEntries(new FormData(dialog.querySelector("form"))) : null);
  });
}

async function send(intent, extra) {
  const isAuto = intent === "autosave";
  if (isAuto && !hasUnsaved()) return true;
  const names = view.entry.id ? changedFields() : view.entry.editable;
  const pick = (source) => structuredClone(Object.fromEntries(names.map((name) => [name, source[name] ?? null])));
  const changes = pick(values);
  say("Saving…");
  const body = { intent, id: view.entry.id, revision, zone: config.zone, changes, base: pick(base), ...extra };
  const answer = await (await request(config.urls.save, body)).json();
  if (answer.conflict) {
    say("Not saved", "lb-badge error");
    notify("warning", "Someone else changed the same thing. Your typing is kept here, but is not saved yet. ",
      button("Compare versions", null, () => save("save")));
    const choices = !isAuto && (await askAboutConflict(answer.conflict));
    return Boolean(choices) && send(intent, { ...extra, choices: { ...extra.choices, ...choices } });
  }
  if (!$("#notice .info")) notify();
  // What held up publishing stays marked until its field is edited.
  const standing = isAuto ? errors.filter((error) => fieldOf(error) in values && !(fieldOf(error) in changes)) : [];
  errors = [];
  if (answer.saved) accept(answer, changes, intent);
  const lines = showErrors([...standing, ...(answer.errors ?? [])], !isAuto).slice(standing.length);
  errors = [...standing, ...(answer.errors ?? [])];
  // While someone types, an error beside its field is enough, and moves nothing above it.
  if (lines.length && !(isAuto && $("#fields .lb-error"))) {
    notify("error", h("strong", {}, REFUSED[intent] ?? "Not saved"), lines.map((line) => h("p", {}, line)));
  }
  if (lines.length) say(REFUSED[intent] ?? (answer.saved ? "Partly saved" : "Not saved"), "lb-badge error");
  else say(hasUnsaved() ? "Unsaved changes" : DONE[intent]);
  return !lines.length;
}

function failed(error) {
  say("Not saved", "lb-badge error");
  notify("warning", `${error.message} Your typing is kept here.`);
  if (view.entry.autosaves) timer = setTimeout(() => save("autosave"), LONGEST_WAIT);
  return false;
}

// Resolves to whether everything was saved.
export function save(intent, extra = {}) {
  clearTimeout(timer);
  waitingSince = null;
  if (intent !== "autosave") notify();
  // The draft goes first, so that it is kept even if publishing is refused.
  if (intent !== "autosave" && view.entry.autosaves) save("autosave");
  return (queue = queue.then(() => send(intent, extra).catch(failed)));
}

on("locale", () => queueMicrotask(() => errors.length && showErrors(errors)));

on("edit", () => {
  say(hasUnsaved() ? "Unsaved changes" : "");
  if (!view.entry.autosaves) return;
  clearTimeout(timer);
  waitingSince ??= Date.now();
  timer = setTimeout(() => save("autosave"), Math.min(PAUSE, waitingSince + LONGEST_WAIT - Date.now()));
});
