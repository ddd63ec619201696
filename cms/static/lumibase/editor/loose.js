// Values that no field describes: a section's style, and the content of a component that is no block type.
// Each is held as JSON text, and only the one that is edited is written anew.

import { button, h, humanise, iconButton, labelled } from "./dom.js";
import { INPUTS } from "./inputs.js";
import { emit } from "./state.js";

function widget(text, set, disabled) {
  const slot = { attributes: { disabled } };
  if (text.startsWith('"')) return INPUTS.string({ ...slot, value: JSON.parse(text), set: (typed) => set(JSON.stringify(typed ?? "")) });
  if (text === "true" || text === "false") return INPUTS.boolean({ ...slot, value: text === "true", set: (on) => set(String(on)) });
  return INPUTS[/^-?\d/.test(text) ? "decimal" : "json"]({ ...slot, value: text, set: (typed) => set(typed ?? "null") });
}

function entry(holder, part, key, disabled) {
  const set = (text) => {
    holder[part][key] = text;
    emit("edit");
  };
  const remove = () => {
    delete holder[part][key];
    element.remove();
    emit("edit");
  };
  const text = holder[part][key];
  const input = labelled(humanise(key), widget(text, set, disabled));
  const shown = /^[[{n]/.test(text) ? h("details.grow", {}, h("summary.lb-link", {}, `${humanise(key)}: edit as JSON`), input) : input;
  const element = h("div.loose", { "data-key": key }, shown, !disabled && iconButton(`Remove ${humanise(key)}`, "close", remove));
  return element;
}

export function looseValues(holder, part, noun, disabled) {
  const list = h("div.lb-stack.tight", { "data-key": part }, Object.keys(holder[part] ?? {}).map((key) => entry(holder, part, key, disabled)));
  const add = (event) => {
    event.preventDefault();
    const key = name.value.trim();
    if (!key || key in (holder[part] ?? {})) return name.focus();
    (holder[part] ??= {})[key] = '""';
    list.append(entry(holder, part, key, disabled));
    list.lastChild.querySelector("input").focus();
    name.value = "";
    emit("edit");
  };
  const label = `Name of a new ${noun}`;
  const name = h("input", { placeholder: label, "aria-label": label, onkeydown: (event) => event.key === "Enter" && add(event) });
  return h("div.lb-stack.tight", {}, list, !disabled && h("div.lb-row", {}, name, button(`Add ${noun}`, "add", add)));
}
