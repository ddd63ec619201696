// A source's filter as rows of field, test and value. One that rows cannot express is left as it is.

import { button, h, iconButton, option } from "./dom.js";
import { INPUTS } from "./inputs.js";
import { searchBox } from "./relations.js";

const EQUALITY = { _eq: "is", _neq: "is not" };
const PRESENCE = { _null: "is empty", _nnull: "is not empty" };
const TEXT = { _icontains: "contains", _starts_with: "starts with" };
const NUMBER = { _gt: "is more than", _gte: "is at least", _lt: "is less than", _lte: "is at most" };
const TIME = { _gt: "is after", _gte: "is from", _lt: "is before", _lte: "is up to" };
const EXTRA = { string: TEXT, slug: TEXT, integer: NUMBER, decimal: NUMBER, date: TIME, datetime: TIME };
const testsFor = (field) => ({ ...EQUALITY, ...EXTRA[field.type], ...PRESENCE });
const isPlain = (value) => ["string", "boolean"].includes(typeof value) || Number.isSafeInteger(value);

function conditionsIn(filter, fields) {
  return Object.entries(filter ?? {}).flatMap(([name, given]) => {
    if (name === "_and" && Array.isArray(given)) return given.flatMap((part) => conditionsIn(part, fields));
    const field = fields.find((each) => each.name === name);
    return Object.entries(given && typeof given === "object" ? given : { _eq: given }).map(([test, value]) => {
      const fits = field && test in testsFor(field) && isPlain(value) && !(test in PRESENCE && value !== true);
      return fits ? { field, test, value } : null;
    });
  });
}

function operand({ field, test, value }, set) {
  const attributes = { "aria-label": "Value" };
  if (test in PRESENCE) return null;
  if (field.type === "relation") return searchBox(field.collection, attributes, set, value).box;
  if (field.type === "boolean") {
    const options = [["", "Choose…"], ["true", "Yes"], ["false", "No"]].map((each) => option(each, String(value)));
    return h("select", { ...attributes, onchange: ({ target }) => set(target.value || null) }, options);
  }
  const kind = value === "$NOW" ? "string" : field.type;
  return INPUTS[kind]({ field, value: value == null ? null : String(value), set, attributes });
}

export function conditions(text, fields, set) {
  const held = conditionsIn(JSON.parse(text ?? "null"), fields);
  if (held.includes(null)) {
    const source = INPUTS.json({ value: text, set, attributes: { "aria-label": "Filter as JSON" } });
    return h("details", {}, h("summary.lb-link", {}, "It has a custom filter: edit as JSON"), source);
  }

  function changed() {
    const complete = held.filter(({ test, value }) => test in PRESENCE || value != null);
    const parts = complete.map(({ field, test, value }) => ({ [field.name]: { [test]: test in PRESENCE || value } }));
    set(parts.length ? JSON.stringify(parts.length > 1 ? { _and: parts } : parts[0]) : null);
  }

  function row(condition) {
    const update = (changes, redraw) => {
      Object.assign(condition, changes);
      changed();
      if (!redraw) return;
      const fresh = row(condition);
      element.replaceWith(fresh);
      fresh.querySelector(`[aria-label="${redraw}"]`).focus();
    };
    const onField = ({ target }) => update({ field: fields[target.selectedIndex], test: "_eq", value: null }, "Field");
    const onTest = ({ target }) => update({ test: target.value, value: condition.test in PRESENCE ? null : condition.value }, "Test");
    const remove = () => {
      held.splice(held.indexOf(condition), 1);
      element.remove();
      changed();
    };
    const element = h("div.lb-row.condition", {},
      h("select", { "aria-label": "Field", onchange: onField }, fields.map(({ name, label }) => option([name, label], condition.field.name))),
      h("select", { "aria-label": "Test", onchange: onTest }, Object.entries(testsFor(condition.field)).map((each) => option(each, condition.test))),
      operand(condition, (value) => update({ value })),
      iconButton("Remove the condition", "close", remove));
    return element;
  }

  const list = h("div.lb-stack.tight", {}, held.map(row));
  const add = () => {
    held.push({ field: fields[0], test: "_eq", value: null });
    list.append(row(held.at(-1)));
    list.lastChild.firstChild.focus();
  };
  return h("div.lb-stack.tight", {}, list, fields.length && h("div", {}, button("Add a condition", "filter_list", add)));
}
