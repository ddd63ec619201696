// A collection's list: choosing rows for a bulk action, and the pickers among its filters.

import { $ } from "./dom.js";
import { resumeProgress } from "./live.js";
import { entryPicker } from "./picker.js";

const boxes = [...document.querySelectorAll("#chosen [name=id]")];

function showChoice() {
  const count = boxes.filter((box) => box.checked).length;
  $("#bulk").hidden = !count;
  $("#bulk strong").textContent = `${count} chosen`;
  Object.assign($("#choose-all"), { checked: count === boxes.length, indeterminate: count > 0 && count < boxes.length });
}

if (boxes.length) {
  $("#choose-all").addEventListener("change", ({ target }) => boxes.forEach((box) => (box.checked = target.checked)));
  $("#chosen").addEventListener("change", showChoice);
  addEventListener("pageshow", showChoice);
}
for (const select of document.querySelectorAll("select[data-picker]")) entryPicker(select, select.dataset.picker, { placeholder: "Any" });
resumeProgress();
