// The rich text toolbar. It is one stop for Tab, and the arrow keys move within it.

import { ask, h, iconButton, labelled } from "./dom.js";
import { askForLink } from "./links.js";
import { pickFile } from "./media.js";
import { config } from "./state.js";

export async function editLink(editor) {
  const link = await askForLink(editor.getAttributes("link").href);
  const chain = editor.chain().focus().extendMarkRange("link");
  if (!link) return chain.run();
  if (!link.href) return chain.unsetLink().run();
  if (!editor.state.selection.empty || editor.isActive("link")) return chain.setLink({ href: link.href }).run();
  return chain.insertContent({ type: "text", text: link.text, marks: [{ type: "link", attrs: { href: link.href } }] }).run();
}

async function insertImage(editor) {
  const file = await pickFile("image/");
  if (file) editor.chain().focus().setImage({ src: `asset:${file.id}`, alt: file.alt ?? "" }).run();
}

async function describeImage(editor) {
  const alt = await ask("Describe the picture", (finish) => {
    const input = h("input", { value: editor.getAttributes("image").alt, autofocus: true });
    return h("form.lb-stack", { method: "dialog", onsubmit: () => finish(input.value) },
      labelled("Alternative text", input, "Read out to people who cannot see it."),
      h("div", {}, h("button.lb-button.primary", {}, "Set text")));
  });
  if (alt !== undefined) editor.chain().focus().updateAttributes("image", { alt }).run();
}

const command = (name, ...given) => (editor) => editor.chain().focus()[name](...given).run();
const toggle = (label, symbol, name, ...given) => ({
  label,
  symbol,
  run: command(`toggle${name[0].toUpperCase()}${name.slice(1)}`, ...given),
  active: (editor) => editor.isActive(name, ...given),
});
const inTable = (label, symbol, name) => ({ label, symbol, run: command(name), shown: (editor) => editor.isActive("table") });

const TOOLS = [
  toggle("Bold", "format_bold", "bold"),
  toggle("Italic", "format_italic", "italic"),
  toggle("Code", "code", "code"),
  toggle("Heading", "format_h2", "heading", { level: 2 }),
  toggle("Subheading", "format_h3", "heading", { level: 3 }),
  toggle("Bulleted list", "format_list_bulleted", "bulletList"),
  toggle("Numbered list", "format_list_numbered", "orderedList"),
  toggle("Quotation", "format_quote", "blockquote"),
  { label: "Link", symbol: "link", run: editLink, active: (editor) => editor.isActive("link") },
  { label: "Picture", symbol: "image", run: insertImage, shown: () => Boolean(config.urls.findFiles) },
  { label: "Describe the picture", symbol: "subtitles", run: describeImage, shown: (editor) => editor.isActive("image") },
  { label: "Table", symbol: "table", run: command("insertTable", { rows: 3, cols: 3 }), shown: (editor) => !editor.isActive("table") },
  inTable("Add a row", "add_row_below", "addRowAfter"),
  inTable("Add a column", "add_column_right", "addColumnAfter"),
  inTable("Remove the row", "table_rows", "deleteRow"),
  inTable("Remove the column", "view_column", "deleteColumn"),
  inTable("Remove the table", "grid_off", "deleteTable"),
  { label: "Undo", symbol: "undo", run: command("undo") },
  { label: "Redo", symbol: "redo", run: command("redo") },
];

function rove({ key, target, currentTarget }) {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
  const shown = [...currentTarget.querySelectorAll("button:not([hidden])")];
  if (step) shown.at((shown.indexOf(target) + step) % shown.length).focus();
}

export function toolbar(editor, ...extras) {
  const buttons = TOOLS.map(({ label, symbol, run }) => iconButton(label, symbol, () => run(editor)));
  const refresh = () =>
    TOOLS.forEach(({ active, shown }, index) => {
      if (active) buttons[index].setAttribute("aria-pressed", active(editor));
      if (shown) buttons[index].hidden = !shown(editor);
    });
  for (const each of [...buttons.slice(1), ...extras]) each.tabIndex = -1;
  editor.on("transaction", refresh);
  refresh();
  return h("div.toolbar", { role: "toolbar", "aria-label": "Formatting", onkeydown: rove }, buttons, extras);
}
