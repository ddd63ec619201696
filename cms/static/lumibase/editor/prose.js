// Tiptap, set up for the HTML that LumiBase stores.

import * as tiptap from "tiptap";
import { INTERNAL } from "./links.js";
import { labels } from "./state.js";

const PLAIN = [
  "Document", "Text", "Paragraph", "Heading", "HardBreak", "Blockquote", "BulletList", "OrderedList", "ListItem",
  "HorizontalRule", "CodeBlock", "Bold", "Italic", "Underline", "Strike", "Code", "Subscript", "Superscript", "Highlight",
  "Table", "TableRow", "TableHeader", "TableCell", "UndoRedo", "Dropcursor", "Gapcursor",
];
const KEPT = `p, h1, h2, h3, h4, h5, h6, br, blockquote, ul, ol, li, hr, pre, strong, b, em, i, u, s, del, strike, code,
  sub, sup, mark, a[href], img, table, colgroup, col, thead, tbody, tr, th, td, span`;
const NO_PICTURE = "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' width='160' height='90'%3E%3C/svg%3E";

// A template's content is inert: it loads nothing and runs nothing.
function parsed(markup) {
  const template = document.createElement("template");
  template.innerHTML = markup;
  return template;
}

// The elements that editing visually would drop.
export const foreignTags = (markup) =>
  [...new Set([...parsed(markup).content.querySelectorAll(`:not(${KEPT})`)].map((element) => element.localName))];

// Browsers cannot load `asset:` addresses, so the editor shows a thumbnail in their place.
const Image = tiptap.Image.extend({
  addAttributes() {
    const parseHTML = (element) => element.dataset.stored ?? element.getAttribute("src");
    const renderHTML = ({ src }) => {
      const id = src?.match(INTERNAL)?.[1];
      return id ? { src: labels[id]?.thumbnail ?? NO_PICTURE, "data-stored": src } : { src };
    };
    return { ...this.parent(), src: { default: null, parseHTML, renderHTML } };
  },
});

function stored(editor) {
  const template = parsed(editor.getHTML());
  for (const image of template.content.querySelectorAll("[data-stored]")) {
    image.setAttribute("src", image.dataset.stored);
    delete image.dataset.stored;
  }
  return template.innerHTML === "<p></p>" ? null : template.innerHTML;
}

export function createEditor(element, { content, editable, attributes, onChange, onLink }) {
  const Link = tiptap.Link.extend({ addKeyboardShortcuts: () => ({ "Mod-k": () => Boolean(onLink()) }) }).configure({
    isAllowedUri: (address, { defaultValidate }) => INTERNAL.test(address) || defaultValidate(address),
  });
  return new tiptap.Editor({
    element,
    content,
    editable,
    extensions: [...PLAIN.map((name) => tiptap[name]), Image.configure({ inline: true }), Link],
    editorProps: { attributes },
    onUpdate: ({ editor }) => onChange(stored(editor)),
  });
}
