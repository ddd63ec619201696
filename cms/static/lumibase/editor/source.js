// The form for a section's source. Each of its values is held as JSON text.

import { conditions } from "./conditions.js";
import { h, labelled, option } from "./dom.js";
import { config, emit } from "./state.js";

const DIRECTIONS = { date: ["oldest first", "newest first"], integer: ["lowest first", "highest first"], string: ["A to Z", "Z to A"] };
const ALIKE = { datetime: "date", decimal: "integer", slug: "string", choice: "string" };

function orders(fields) {
  const own = fields.flatMap(({ name, label, type, many }) =>
    (many ? [] : (DIRECTIONS[ALIKE[type] ?? type] ?? [])).map((words, down) => [(down ? "-" : "") + name, `${label}, ${words}`]));
  return [["", "Newest first"], ["-publishedAt", "Last published first"], ["-updatedAt", "Last changed first"], ...own];
}

export function sourceForm(section, disabled) {
  const element = h("fieldset.lb-stack.tight", { "data-key": "source", disabled });
  const read = (key) => String(JSON.parse(section.source?.[key] ?? "null") ?? "");
  const write = (key, text) => {
    if (text) section.source[key] = text;
    else delete section.source[key];
    emit("edit");
  };

  function select(key, known, onchange = ({ target }) => write(key, target.value && JSON.stringify(target.value))) {
    const current = read(key);
    const all = known.some(([value]) => value === current) ? known : [...known, [current, current]];
    return h("select", { onchange }, all.map((each) => option(each, current)));
  }

  function chooseCollection({ target }) {
    if (target.value) section.source = { collection: JSON.stringify(target.value) };
    else delete section.source;
    emit("edit");
    draw();
    element.querySelector("select").focus();
  }

  function details({ fields, public: isPublic }) {
    const oninput = ({ target }) => write("limit", target.value && String(Number(target.value)));
    const limit = h("input", { type: "number", step: "any", placeholder: "25", value: read("limit"), oninput });
    const depth = select("fields", [["", "Their own fields"], ["*.*", "Also the entries that they point at"]]);
    return [
      h("div.across", {}, labelled("How many", limit), labelled("Order", select("orderBy", orders(fields))), labelled("Include", depth)),
      conditions(section.source.filter, fields, (text) => write("filter", text)),
      ...(isPublic ? [] : [h("p.lb-note.warning", {}, "This collection is private, so the list is empty for readers without a key.")]),
    ];
  }

  function draw() {
    const known = Object.entries(config.collections).map(([name, { label }]) => [name, label]);
    const target = config.collections[read("collection")];
    const chooser = labelled("List entries from", select("collection", [["", "Nothing"], ...known], chooseCollection));
    element.replaceChildren(chooser, ...(target ? details(target) : []));
  }

  draw();
  return element;
}
