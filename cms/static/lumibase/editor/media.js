// The media picker, and the widget of `media` fields.

import { uploadFile } from "../uploading.js";
import { ask, button, h, icon } from "./dom.js";
import { csrfToken, getJson } from "./http.js";
import { labelOf } from "./relations.js";
import { rows } from "./rows.js";
import { config, labels } from "./state.js";

const thumbnail = (file) =>
  h("span.thumbnail", {}, file.thumbnail ? h("img", { src: file.thumbnail, alt: "", loading: "lazy" }) : icon(file.icon ?? "hide_image"));

function library(finish, type) {
  const grid = h("div.files");
  const status = h("p.lb-help", { role: "status" });
  const report = (error) => (status.textContent = error.message);
  const search = h("input", { type: "search", placeholder: "Search files", "aria-label": "Search files", autofocus: true });
  const more = button("Show more", null, () => load(more.dataset.cursor), { hidden: true });
  const tile = (file) => h("button", { type: "button", onclick: () => finish(file) }, thumbnail(file), h("span", {}, file.name));

  async function load(cursor = "") {
    const typed = search.value;
    const answer = await getJson(config.urls.findFiles, { search: typed, type, cursor, limit: 24 }).catch(report);
    if (!answer.data || typed !== search.value) return;
    grid[cursor ? "append" : "replaceChildren"](...answer.data.map(tile));
    status.textContent = grid.children.length ? "" : "No files found.";
    more.hidden = !answer.meta.nextCursor;
    more.dataset.cursor = answer.meta.nextCursor;
  }

  function upload(file) {
    const onProgress = (part) => (status.textContent = `Uploading ${file.name}: ${Math.round(part * 100)}%`);
    if (file && config.urls.upload) uploadFile(config.urls.upload, csrfToken(), file, { onProgress }).then(finish, report);
  }

  const chooser = h("input", { type: "file", accept: type && `${type}*`, hidden: true, onchange: () => upload(chooser.files[0]) });
  const ondrop = (event) => {
    event.preventDefault();
    upload(event.dataTransfer.files[0]);
  };
  search.addEventListener("input", () => load());
  load();
  const tools = h("div.lb-row.between", {}, search, config.urls.upload && [button("Upload", "upload", () => chooser.click()), chooser]);
  return h("div.lb-stack", { ondrop, ondragover: (event) => event.preventDefault() }, tools, status, grid, more);
}

export async function pickFile(type = "") {
  const file = await ask("Choose a file", (finish) => library(finish, type), { wide: true });
  if (file) labels[file.id] = { ...file, title: file.name, url: file.editUrl };
  return file;
}

function card(id) {
  const file = labelOf(id);
  return h("span.found", {}, thumbnail(file), h("a", { href: file.url, target: "_blank" }, file.title));
}

function chooseButton(label, field, take) {
  const choose = async () => {
    const file = await pickFile();
    if (file) take(file.id);
  };
  return button(label, "add_photo_alternate", choose, { disabled: !config.urls.findFiles, "aria-label": `${label} for ${field.label}` });
}

function single({ field, value, set, attributes: { disabled } }) {
  const element = h("div.lb-row");
  const take = (id) => {
    set(id);
    show(id);
    element.querySelector("button").focus();
  };
  function show(id) {
    const tools = [chooseButton(id ? "Choose another" : "Choose a file", field, take), id && button("Remove", null, () => take(null))];
    element.replaceChildren(...[id && card(id), ...(disabled ? [] : tools)].filter(Boolean));
  }
  show(value);
  return element;
}

function many({ field, value, set, attributes: { disabled } }) {
  const draw = (row) => ({ name: () => labelOf(row.value).title, head: card(row.value) });
  const list = rows({ items: value ?? [], draw, onChange: set, disabled });
  const add = chooseButton("Add a file", field, (id) => list.add(id, undefined, { focus: false }));
  return h("div.lb-stack.tight", {}, list.elements, !disabled && h("div", {}, add));
}

export const media = (slot) => (slot.field.many ? many : single)(slot);
