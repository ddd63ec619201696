// Widgets for single values. Each takes `{field, value, set, attributes}`, where `attributes` belong on its control.

import { button, h, option } from "./dom.js";
import { rows } from "./rows.js";
import { config } from "./state.js";

function control(spec, { value, set, attributes }, own = {}) {
  const element = h(spec, { ...attributes, ...own });
  element.value = value ?? "";
  // A half-typed date reads as empty, which must not clear the stored one.
  element.addEventListener("input", () => element.validity.badInput || set(element.value || null));
  return element;
}

// A datetime-local input shows neither the offset nor, unless they matter, the seconds.
export const wallTime = (moment) => moment?.slice(0, 19).replace(/(T\d\d:\d\d):00$/, "$1") ?? "";

function datetime(slot) {
  const value = wallTime(slot.value);
  const input = control("input", { ...slot, value }, { type: "datetime-local", step: value.length > 16 && 1 });
  return h("div.lb-row", {}, input, h("span.lb-help", {}, config.zone.replaceAll("_", " ")));
}

function choice({ field, value, set, attributes }) {
  const choices = [...new Set([...field.choices, ...(value ? [value] : [])])].map((each) => [each, each]);
  const options = [["", "Choose…"], ...choices].map((each) => option(each, value));
  return h("select.short", { ...attributes, onchange: ({ target }) => set(target.value || null) }, options);
}

export function choices({ field, value, set, attributes }) {
  let chosen = value ?? [];
  const toggle = (name, on) => {
    chosen = on ? [...chosen, name] : chosen.filter((each) => each !== name);
    set(chosen.length ? chosen : null);
  };
  const boxes = [...new Set([...field.choices, ...chosen])].map((name) => {
    const own = { checked: chosen.includes(name), onchange: ({ target }) => toggle(name, target.checked) };
    return h("label.lb-check", {}, h("input", { type: "checkbox", disabled: attributes.disabled, ...own }), name);
  });
  return h("div.choices", {}, boxes);
}

const boolean = ({ value, set, attributes }) =>
  h("input.switch", { ...attributes, type: "checkbox", checked: value, onchange: ({ target }) => set(target.checked) });

export const INPUTS = {
  // An input would drop the line breaks of an imported value.
  string: (slot) => control(slot.value?.includes("\n") ? "textarea" : "input", slot),
  slug: (slot) => control("input", slot, { spellcheck: "false", autocapitalize: "off" }),
  text: (slot) => control("textarea", slot),
  integer: (slot) => control("input.short", slot, { inputmode: "numeric" }),
  decimal: (slot) => control("input.short", slot, { inputmode: "decimal" }),
  date: (slot) => control("input.short", slot, { type: "date" }),
  json: (slot) => control("textarea.code", slot, { spellcheck: "false" }),
  datetime,
  boolean,
  choice,
};

export function repeated({ field, value, set, attributes: { disabled } }) {
  const draw = (row) => {
    const update = (typed) => {
      row.value = typed;
      row.changed();
    };
    const attributes = { disabled, "aria-label": field.label };
    return { name: () => row.value ?? "a value", head: INPUTS[field.type]({ field, value: row.value, set: update, attributes }) };
  };
  const list = rows({ items: value ?? [], draw, onChange: set, disabled, className: "plain" });
  const add = button("Add", "add", () => list.add(null), { "aria-label": `Add to ${field.label}` });
  return h("div.lb-stack.tight", {}, list.elements, !disabled && h("div", {}, add));
}
