// A list that is reordered by dragging or with buttons, and whose removals can be undone.

import { button, h, icon, iconButton, onRelease } from "./dom.js";
import { announce } from "./state.js";

// `draw(row)` gives `{name(), head, body, tools}`. It may set `row.value`, and then calls `row.changed()`.
export function rows({ items, draw, onChange, disabled, className = "" }) {
  const list = h("ul", { class: `rows ${className}` });
  const undo = h("div.lb-row.lb-help", { hidden: true });
  const held = new WeakMap();
  const current = () => [...list.children].map((element) => held.get(element).value);

  function changed() {
    [...list.children].forEach((element, index) => (element.dataset.key = index));
    onChange(current());
  }

  function move(element, name, step, control) {
    const neighbour = step < 0 ? element.previousElementSibling : element.nextElementSibling;
    if (!neighbour) return;
    // Moving the neighbour leaves the focus where it is.
    element[step < 0 ? "after" : "before"](neighbour);
    changed();
    control.scrollIntoView({ block: "nearest" });
    announce(`${name} is now number ${Number(element.dataset.key) + 1} of ${list.children.length}.`);
  }

  function remove(element, name) {
    const index = Number(element.dataset.key);
    const restore = () => {
      undo.hidden = true;
      add(held.get(element).value, index);
    };
    element.remove();
    undo.replaceChildren(`Removed ${name}.`, button("Undo", "undo", restore));
    undo.hidden = false;
    undo.lastChild.focus({ preventScroll: true });
    changed();
  }

  function build(value, index) {
    const row = { value, changed, addAfter: (other) => add(other, Number(element.dataset.key) + 1) };
    const { name, head, body, tools = [] } = draw(row);
    const controls = h("span.row-tools", {}, tools,
      iconButton("Move up", "arrow_upward", (event) => move(element, name(), -1, event.currentTarget)),
      iconButton("Move down", "arrow_downward", (event) => move(element, name(), 1, event.currentTarget)),
      iconButton("Remove", "close", () => remove(element, name())));
    const grip = h("span.grip", { title: "Drag to reorder" }, icon("drag_indicator"));
    const element = h("li", { "data-key": index }, h("div.row-head", {}, !disabled && grip, head, !disabled && controls), body);
    held.set(element, row);
    return element;
  }

  function add(value, index = list.children.length, { focus = true } = {}) {
    const element = build(value, index);
    list.insertBefore(element, list.children[index] ?? null);
    changed();
    if (focus) (element.querySelector("input, textarea") ?? element.querySelector("button")).focus();
  }

  list.append(...items.map(build));
  const sortable = new Sortable(list, { handle: ".grip", animation: 150, forceFallback: true, onEnd: changed });
  onRelease(list, () => sortable.destroy());
  return { elements: [list, undo], add, current };
}
