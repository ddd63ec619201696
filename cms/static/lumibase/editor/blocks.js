// The page builder, and `blocks` fields.

import { h, humanise, icon, iconButton } from "./dom.js";
import { fieldView, localValue } from "./fields.js";
import { looseValues } from "./loose.js";
import { rows } from "./rows.js";
import { sourceForm } from "./source.js";
import { blocksIn, config } from "./state.js";

const MAX_DEPTH = 5;
// A long page opens as an outline, and draws a block's widgets when it is unfolded.
const MAX_UNFOLDED = 6;
const newId = () => crypto.getRandomValues(new Uint32Array(1))[0].toString(16).padStart(8, "0");
const kindOf = (block) => (Object.hasOwn(config.blocks, block.component) ? config.blocks[block.component] : null);

function gist(block) {
  const texts = (kindOf(block)?.fields ?? []).filter(({ type, many }) => ["string", "text"].includes(type) && !many);
  return texts.map((field) => localValue(field, block.data)).find(Boolean)?.slice(0, 120) ?? "";
}

const disclosure = (label, open, content) => h("details.extra", { open }, h("summary", {}, icon("chevron_right"), label), content);

function contents(block, isSection, disabled, depth) {
  const kind = kindOf(block);
  const own = kind
    ? h("div.fields", { "data-key": "data" }, kind.fields.map((field) => fieldView(field, block.data, { disabled, depth })))
    : looseValues(block, "data", "value", disabled);
  if (!isSection) return [own];
  return [
    own,
    disclosure("Entries to list", Boolean(block.source), sourceForm(block, disabled)),
    disclosure("Style options", false, looseValues(block, "styleConfig", "option", disabled)),
  ];
}

function addMenu(field, noun, add) {
  const choose = (component, blank) => {
    menu.open = false;
    add({ id: newId(), component, data: structuredClone(blank) });
  };
  const allowed = Object.entries(config.blocks).filter(([name]) => !field.components.length || field.components.includes(name));
  const choices = allowed.map(([name, kind]) => h("button", { type: "button", onclick: () => choose(name, kind.blank) }, icon("widgets"), kind.label));
  const none = h("p.lb-help.menu-note", {}, "There are no block types yet. An administrator adds them under Block types.");
  const menu = h("details.lb-menu.start", {}, h("summary.lb-button", {}, icon("add"), `Add ${noun}`), h("div", {}, choices.length ? choices : none));
  return menu;
}

export function blocks({ field, value, set, depth, attributes: { disabled } }) {
  const isSection = field.type === "sections";
  const items = blocksIn(field, value);
  let unfolded = items.length <= MAX_UNFOLDED;

  function draw(row) {
    const block = row.value;
    const label = kindOf(block)?.label ?? humanise(block.component);
    const summary = h("span.gist", {}, gist(block));
    const body = h("div.row-body.lb-stack", { oninput: () => (summary.textContent = gist(block)) });
    const unfold = (open) => {
      if (open && !body.children.length) body.append(...contents(block, isSection, disabled, depth + 1));
      body.hidden = !open;
      head.setAttribute("aria-expanded", open);
    };
    const head = h("button.fold", { type: "button", onclick: () => unfold(body.hidden) }, icon("chevron_right"), h("strong", {}, label), summary);
    const duplicate = iconButton("Duplicate", "content_copy", () => row.addAfter({ ...structuredClone(block), id: newId() }));
    unfold(unfolded);
    return { name: () => label, head, body, tools: [duplicate] };
  }

  const onChange = (changed) => set(changed.length ? (isSection ? { sections: changed } : changed) : null);
  const list = rows({ items, draw, onChange, disabled, className: "blocks" });
  unfolded = true;
  const adder = !disabled && depth < MAX_DEPTH && h("div.lb-row", {}, addMenu(field, isSection ? "section" : "block", list.add));
  return h("div.lb-stack.tight", { "data-key": isSection && "sections" }, list.elements, adder);
}
