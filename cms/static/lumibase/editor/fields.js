// One field: its label, its widget and, in a translation, what it falls back to.

import { blocks } from "./blocks.js";
import { badge, button, h, icon, newId, releaseDetached } from "./dom.js";
import { INPUTS, choices, repeated } from "./inputs.js";
import { media } from "./media.js";
import { relation } from "./relations.js";
import { richtext } from "./richtext.js";
import { config, emit, isEmpty, view } from "./state.js";

const COMPOSITES = { relation, media, richtext, blocks, sections: blocks };
const COMPACT = ["integer", "decimal", "date", "datetime", "boolean", "choice"];

export const localValue = (field, holder) => (field.localized ? holder[field.name]?.[view.locale.code] : holder[field.name]);

export function setLocalValue(field, holder, value) {
  if (field.localized) (holder[field.name] ??= {})[view.locale.code] = value;
  else holder[field.name] = value;
}

function widgetOf(field) {
  return COMPOSITES[field.type] ?? (!field.many ? INPUTS[field.type] : field.type === "choice" ? choices : repeated);
}

// The locale that readers get while this one is empty.
function fallbackOf(field, holder) {
  const code = field.localized && view.locale.chain.slice(1).find((each) => !isEmpty(holder[field.name]?.[each]));
  return config.locales.find((locale) => locale.code === code);
}

export function fieldView(field, holder, options) {
  const { disabled, depth = 0, onSet } = options;
  const id = newId();
  const fallback = fallbackOf(field, holder);
  const original = fallback && holder[field.name][fallback.code];
  const set = (value) => {
    const before = localValue(field, holder);
    setLocalValue(field, holder, isEmpty(value) ? null : value);
    if (missing) missing.hidden = !isEmpty(value);
    onSet?.(before, value);
    emit("edit");
  };
  const copyOriginal = () => {
    set(structuredClone(original));
    const fresh = fieldView(field, holder, options);
    element.replaceWith(fresh);
    releaseDetached();
    fresh.querySelector("input, textarea, select, [role=textbox]")?.focus();
  };
  const missing = fallback && h("span.lb-row", { hidden: !isEmpty(localValue(field, holder)) },
    badge(["Not translated", "warning"]), !disabled && button(`Copy from ${fallback.name}`, null, copyOriginal));

  const widget = widgetOf(field);
  const isSingleControl = widget === INPUTS[field.type];
  const language = field.localized ? view.locale : config.locales[0];
  const attributes = {
    id,
    disabled,
    name: depth === 0 && field.name,
    lang: language.code,
    dir: language.rtl ? "rtl" : "auto",
    placeholder: isSingleControl && typeof original === "string" && original.slice(0, 200),
    "aria-required": field.required && "true",
    "aria-describedby": `${id}-help ${id}-error`,
  };
  const label = isSingleControl ? h("label.lb-label", { for: id }, field.label) : h("span.lb-label", { id: `${id}-label` }, field.label);
  const translated = field.localized && config.locales.length > 1;
  const control = widget({ field, value: localValue(field, holder), set, attributes, depth });
  const element = h(COMPACT.includes(field.type) && !field.many ? "div.lb-field.compact" : "div.lb-field",
    { "data-key": field.name, "data-id": id, "data-localized": field.localized, "data-label": field.label },
    h("div.field-head", {}, label,
      field.required && h("span.required", { title: "Required", "aria-hidden": "true" }, "*"),
      translated && h("span.translatable", { title: "Each language has its own" }, icon("translate")),
      missing),
    h("div", { "data-key": field.localized && view.locale.code, role: !isSingleControl && "group", "aria-labelledby": label.id || null }, control),
    field.help && h("p.lb-help", { id: `${id}-help` }, field.help));
  return element;
}
