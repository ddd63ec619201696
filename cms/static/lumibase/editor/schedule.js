import { $ } from "./dom.js";
import { wallTime } from "./inputs.js";
import { save } from "./saving.js";
import { view } from "./state.js";

export function startSchedule() {
  const dialog = $("#schedule");
  const inputs = [...dialog.querySelectorAll("input")];
  const shown = (input) => wallTime(view.entry[input.name]).slice(0, 16);
  $("#open-schedule")?.addEventListener("click", () => {
    for (const input of inputs) input.value = shown(input);
    dialog.showModal();
  });
  dialog.querySelector("[data-close]").addEventListener("click", () => dialog.close());
  dialog.addEventListener("submit", async (event) => {
    event.preventDefault();
    // A time that was left alone keeps its seconds and its offset.
    const times = inputs.map((input) => [input.name, input.value === shown(input) ? (view.entry[input.name] ?? "") : input.value]);
    await save("schedule", Object.fromEntries(times));
    if (!dialog.querySelector(".lb-error")) dialog.close();
  });
}
