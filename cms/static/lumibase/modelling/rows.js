// Adds, moves and removes the rows of a list of forms. A new row announces itself with a `row-added` event.

let rowsAdded = 0;

const rowActions = {
  add(button) {
    const list = button.closest("[data-rows]");
    const rows = list.querySelector(":scope > .lb-rows");
    const key = `n${Date.now().toString(36)}${rowsAdded++}`;
    rows.insertAdjacentHTML("beforeend", list.querySelector(":scope > template").innerHTML.replaceAll(list.dataset.rows, key));
    rows.lastElementChild.dispatchEvent(new Event("row-added", { bubbles: true }));
    rows.lastElementChild.querySelector("input:not([type=hidden]), select").focus();
  },
  // The neighbour is what moves, so that the button keeps the focus.
  up: (_, row) => row.previousElementSibling && row.after(row.previousElementSibling),
  down: (_, row) => row.nextElementSibling && row.before(row.nextElementSibling),
  remove(_, row) {
    row.closest("[data-rows]").lastElementChild.querySelector("button").focus();
    row.remove();
  },
};

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-rows-do]");
  if (!button) return;
  rowActions[button.dataset.rowsDo](button, button.closest("[data-row]"));
  document.activeElement.scrollIntoView({ block: "nearest" });
});
