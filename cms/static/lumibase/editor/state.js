// What the form holds. Widgets change `values` in place, and only when someone uses them.

export const config = JSON.parse(document.getElementById("editor-config").textContent);
export const { values, labels } = config;
export const view = { locale: config.locales[0], entry: config.entry };

const events = new EventTarget();
export const on = (name, listener) => events.addEventListener(name, ({ detail }) => listener(detail));
export const emit = (name, detail) => events.dispatchEvent(new CustomEvent(name, { detail }));

export const isEmpty = (value) => value == null || value === "" || value.length === 0;
export const blocksIn = (field, value) => (field.type === "sections" ? value?.sections : value) ?? [];
export const holdsBlocks = (field) => field.type === "blocks" || field.type === "sections";

export function same(first, second) {
  if (first == null || second == null || typeof first !== "object" || typeof second !== "object") {
    return (first ?? null) === (second ?? null);
  }
  return Object.keys({ ...first, ...second }).every((key) => same(first[key], second[key]));
}

export function announce(message) {
  document.getElementById("announcer").textContent = message;
}
