import { button, h, iconButton, onRelease, releaseDetached } from "./dom.js";
import { INPUTS } from "./inputs.js";
import { createEditor, foreignTags } from "./prose.js";
import { editLink, toolbar } from "./toolbar.js";

export function richtext({ field, value, set, attributes: { disabled, lang, dir } }) {
  const element = h("div.richtext");
  let markup = value;
  const update = (changed) => set((markup = changed));
  const show = (...parts) => {
    element.replaceChildren(...parts.filter(Boolean));
    if (element.isConnected) releaseDetached();
  };

  function showVisual() {
    const page = h("div");
    const editor = createEditor(page, {
      content: markup ?? "",
      editable: !disabled,
      attributes: { role: "textbox", "aria-multiline": "true", "aria-label": field.label, lang, dir },
      onChange: update,
      onLink: () => editLink(editor),
    });
    onRelease(page, () => editor.destroy());
    show(!disabled && toolbar(editor, iconButton("Edit as HTML", "html", showSource)), page);
  }

  function showSource() {
    const foreign = foreignTags(markup ?? "").map((tag) => `<${tag}>`).join(", ");
    const warning = foreign && `The visual editor cannot keep ${foreign}. It would keep their text.`;
    show(
      h("div.toolbar", {}, button("Edit visually", "edit", showVisual), h("span.lb-help", {}, warning)),
      INPUTS.json({ value: markup, set: update, attributes: { disabled, "aria-label": `${field.label} as HTML` } }),
    );
  }

  (foreignTags(markup ?? "").length && !disabled ? showSource : showVisual)();
  return element;
}
