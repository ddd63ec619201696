// Puts each error beside its field. The `data-key` of an element and its ancestors spell the path of an error.

import { $, h } from "./dom.js";
import { showLocale } from "./locales.js";
import { config, view } from "./state.js";

function childWithKey(parent, key) {
  const candidates = parent.querySelectorAll(`[data-key="${CSS.escape(key)}"]`);
  return [...candidates].find((each) => each.parentElement.closest("[data-key], body") === parent);
}

// The innermost field on the path, and the locale that the error is in if that is not the one shown.
function locate(path = "", reveal = false) {
  let element = document.body;
  let field = null;
  for (const key of [...path.split("."), ""]) {
    if (element.hasAttribute("data-localized") && key !== view.locale.code) {
      const locale = config.locales.find(({ code }) => code === key) ?? config.locales[0];
      return { field, locale: locale === view.locale ? null : locale };
    }
    if (!(element = childWithKey(element, key))) break;
    if (reveal) element.querySelector(':scope > .row-head > [aria-expanded="false"]')?.click();
    if (reveal) element.closest("details")?.setAttribute("open", "");
    if (element.matches(".lb-field, .loose, fieldset")) field = element;
  }
  return { field, locale: null };
}

export function notify(tone, ...content) {
  $("#notice").replaceChildren(...(tone ? [h("div", { class: `lb-note ${tone}` }, ...content)] : []));
}

function mark({ path, message }, reveal) {
  const { field, locale } = locate(path, reveal);
  if (!field) return message;
  const text = locale ? `${locale.name}: ${message}` : message;
  field.append(h("p.lb-error", { id: field.dataset.id && `${field.dataset.id}-error` }, text));
  if (!locale) document.getElementById(field.dataset.id)?.setAttribute("aria-invalid", "true");
  return `${field.closest("[data-label]")?.dataset.label ?? "Schedule"}: ${text}`;
}

// Gives a line for each error. With `reveal`, it also unfolds, switches language and scrolls to the first.
export function showErrors(errors, reveal = false) {
  const elsewhere = reveal && errors.length && locate(errors[0].path, true).locale;
  if (elsewhere) showLocale(elsewhere);
  for (const each of document.querySelectorAll(".lb-error")) each.remove();
  for (const each of document.querySelectorAll("[aria-invalid]")) each.removeAttribute("aria-invalid");
  const lines = errors.map((error) => mark(error, reveal));
  if (reveal) {
    ($(".lb-error") ?? $("#notice")).scrollIntoView({ block: "center" });
    $("[aria-invalid]")?.focus();
  }
  return lines;
}
