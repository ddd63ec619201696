// The slug follows the title until someone edits it, or readers may have seen it.

import { $ } from "./dom.js";
import { localValue, setLocalValue } from "./fields.js";
import { config, on, values, view } from "./state.js";

const slugify = (title) =>
  (title ?? "")
    .normalize("NFD")
    .replace(/(\p{Script=Latin})\p{M}+/gu, "$1")
    .normalize("NFC")
    .toLowerCase()
    .replace(/['’]/g, "")
    .match(/[\p{L}\p{N}][\p{L}\p{M}\p{N}]*/gu)
    ?.join("-")
    .slice(0, 190)
    .toWellFormed()
    .replace(/[-\ufffd]+$/, "") ?? null;

const [title, slug] = [config.titleField, config.slugField].map((name) => config.fields.find((field) => field.name === name));
const filledHere = new Set();
on("saved", ({ intent }) => intent === "publish" && filledHere.clear());

export function followTitle(before, after) {
  if (!slug || slug === title || !view.entry.editable.includes(slug.name)) return;
  if (!(slug.localized && title.localized) && view.locale !== config.locales[0]) return;
  const current = localValue(slug, values);
  if (current && (current !== slugify(before) || (view.entry.live && !filledHere.has(view.locale)))) return;
  filledHere.add(view.locale);
  setLocalValue(slug, values, slugify(after));
  $(`#fields [name="${slug.name}"]`).value = slugify(after) ?? "";
}
