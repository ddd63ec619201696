// The media library: choosing or dropping files, their progress, and the focal point.

import { uploadFile } from "./uploading.js";

const byId = (id) => document.getElementById(id);
const [chooser, uploads, focusX, focusY] = ["choose-files", "uploads", "id_focus_x", "id_focus_y"].map(byId);
const AT_A_TIME = 3;
const waiting = [];
let running = 0;

// Swaps in what an upload changed, and leaves alone what the editor has typed.
async function refresh() {
  const page = new DOMParser().parseFromString(await (await fetch(location.href)).text(), "text/html");
  for (const id of ["library", "stage", "facts", "original"]) {
    if (page.getElementById(id)) byId(id)?.replaceWith(page.getElementById(id));
  }
  showFocus();
}

async function send({ file, row, parameters }) {
  const { url, token, maxBytes } = chooser.dataset;
  const [, progress, problem] = row.children;
  try {
    if (file.size > maxBytes) throw new Error(`The file is larger than the limit of ${maxBytes / 2 ** 20} MiB.`);
    await uploadFile(url, token, file, { parameters, onProgress: (done) => (progress.value = done) });
    row.remove();
  } catch ({ message }) {
    progress.remove();
    Object.assign(problem, { textContent: message, hidden: false });
  }
  uploads.hidden = !uploads.children.length;
}

async function work() {
  running += 1;
  while (waiting.length) await send(waiting.shift());
  running -= 1;
  if (!running) await refresh();
}

function enqueue(files) {
  const { replace } = chooser.dataset;
  const parameters = replace ? { replace } : { private: byId("upload-private").checked };
  if (!running) uploads.replaceChildren();
  for (const file of files) {
    const row = byId("upload-row").content.firstElementChild.cloneNode(true);
    row.firstElementChild.textContent = row.querySelector("progress").ariaLabel = file.name;
    uploads.append(row);
    waiting.push({ file, row, parameters });
  }
  uploads.hidden = !uploads.children.length;
  while (running < AT_A_TIME && waiting.length) work();
}

function acceptDrops() {
  const highlight = (on) => document.body.classList.toggle("lb-dropping", on);
  document.addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    highlight(true);
  });
  document.addEventListener("dragleave", ({ relatedTarget }) => relatedTarget || highlight(false));
  document.addEventListener("drop", (event) => {
    highlight(false);
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    enqueue(event.dataTransfer.files);
  });
}

function showFocus() {
  const marker = byId("focal-point");
  if (!marker || !focusX) return;
  marker.hidden = !focusX.value && !focusY.value;
  marker.parentElement.classList.toggle("editable", !focusX.disabled);
  Object.assign(marker.style, { left: `${focusX.value || 50}%`, top: `${focusY.value || 50}%` });
}

function setFocus(x, y) {
  [focusX.value, focusY.value] = [x, y];
  showFocus();
}

if (chooser) {
  // Kept out of the page, where Unfold's script would take it for one of its own widgets.
  const input = Object.assign(document.createElement("input"), { type: "file", multiple: !chooser.dataset.replace });
  chooser.addEventListener("click", () => input.click());
  input.addEventListener("change", () => {
    enqueue(input.files);
    input.value = "";
  });
  addEventListener("beforeunload", (event) => running && event.preventDefault());
  if (!chooser.dataset.replace) acceptDrops();
}

if (focusX) {
  const percent = (part, whole) => Math.round((100 * Math.min(Math.max(part, 0), whole)) / whole);
  document.addEventListener("click", ({ target, offsetX, offsetY }) => {
    if (target.matches(".lb-media-focus.editable img")) setFocus(percent(offsetX, target.width), percent(offsetY, target.height));
    if (target.id === "clear-focus") setFocus("", "");
  });
  focusX.form.addEventListener("input", showFocus);
  showFocus();
}
