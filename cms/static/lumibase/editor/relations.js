import { badge, h, icon, iconButton } from "./dom.js";
import { entryPicker } from "./picker.js";
import { rows } from "./rows.js";
import { config, labels } from "./state.js";

export const labelOf = (id) => labels[id] ?? { id, title: "Unavailable", badge: ["Deleted or hidden", "error"] };

// A picker of one entry, which reports its id or null.
export function searchBox(collection, attributes, onPick, chosen) {
  const select = h("select", attributes);
  const box = h("div.search-box", {}, select);
  const target = config.collections[collection];
  const picker = entryPicker(select, target?.picker, {
    placeholder: target ? `Search ${target.label.toLowerCase()}…` : "",
    onPick(entry) {
      if (entry) labels[entry.id] = entry;
      onPick(entry?.id ?? null, picker);
    },
  });
  if (chosen) {
    picker.addOption({ ...labelOf(chosen) });
    picker.setValue(chosen, true);
  }
  if (!target) picker.disable();
  picker.control_input.setAttribute("aria-label", attributes["aria-label"]);
  picker.dropdown_content.setAttribute("aria-label", "Matching entries");
  return { box, picker };
}

function single({ field, value, set, attributes }) {
  const open = h("a.lb-button.small.quiet.icon", { target: "_blank", "aria-label": "Open in a new tab" }, icon("open_in_new"));
  const clear = iconButton("Clear", "close", () => picker.clear());
  const show = (id) => {
    open.hidden = !labels[id]?.url;
    open.href = labels[id]?.url ?? "";
    clear.hidden = !id || attributes.disabled;
  };
  const pick = (id) => {
    set(id);
    show(id);
  };
  const { box, picker } = searchBox(field.collection, { ...attributes, "aria-label": field.label }, pick, value);
  show(value);
  return h("div.lb-row", {}, box, open, clear);
}

function many({ field, value, set, attributes: { disabled } }) {
  const draw = (row) => {
    const { title, url, badge: status } = labelOf(row.value);
    return { name: () => title, head: h("span.found", {}, h("a", { href: url, target: "_blank" }, title), badge(status)) };
  };
  const list = rows({ items: value ?? [], draw, onChange: set, disabled });
  const pick = (id, picker) => {
    if (id && !list.current().includes(id)) list.add(id, undefined, { focus: false });
    picker.clear(true);
  };
  const adder = !disabled && searchBox(field.collection, { "aria-label": `Add to ${field.label}` }, pick).box;
  return h("div.lb-stack.tight", {}, list.elements, adder);
}

export const relation = (slot) => (slot.field.many ? many : single)(slot);
