// The preview beside the form. It reloads after each save.

import { $ } from "./dom.js";
import { on, view } from "./state.js";

const pane = $("#preview");
const [frame, target, narrow, link, placeholder] = ["iframe", "select", "button", "a", ".lb-empty"].map((each) => pane.querySelector(each));

function reload() {
  frame.hidden = link.hidden = !view.entry.id;
  placeholder.hidden = !frame.hidden;
  if (pane.hidden || frame.hidden) return;
  // `contentDocument` is null for a frontend on another origin.
  const top = frame.contentDocument?.scrollingElement?.scrollTop;
  frame.onload = () => frame.contentDocument?.scrollingElement?.scrollTo({ top });
  link.href = `${view.entry.url}preview/?${new URLSearchParams({ locale: view.locale.code, in: target.value })}`;
  // Setting `src` would add to the browser's history with every save.
  frame.contentWindow.location.replace(link.href);
}

function show(open) {
  pane.hidden = !open;
  $("#editor").classList.toggle("previewing", open);
  $("#toggle-preview").ariaPressed = open;
  sessionStorage.setItem("previewing", open ? "yes" : "");
  reload();
}

export function startPreview() {
  $("#toggle-preview").addEventListener("click", () => show(pane.hidden));
  narrow.addEventListener("click", () => (narrow.ariaPressed = frame.classList.toggle("phone")));
  target.addEventListener("change", reload);
  on("saved", reload);
  on("locale", reload);
  show(Boolean(sessionStorage.getItem("previewing")));
}
