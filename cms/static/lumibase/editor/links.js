// Asks where a link in rich text should lead. Entries and files are linked by id, so the link follows a rename.

import { ask, button, h, labelled, option } from "./dom.js";
import { pickFile } from "./media.js";
import { labelOf, searchBox } from "./relations.js";
import { config } from "./state.js";

export const INTERNAL = /^(?:item:\w+\/|asset:)(\w{20})$/;

function complete(address) {
  if (/^([a-z][a-z0-9+-]*:|[/#?])/i.test(address)) return address;
  return /^[^\s/]+@[^\s/]+$/.test(address) ? `mailto:${address}` : `https://${address}`;
}

function entryChooser(finish) {
  const options = Object.entries(config.collections).map(([name, { label }]) => option([name, label]));
  const select = h("select", { "aria-label": "Collection", onchange: show }, options);
  const place = h("div.grow");
  function show() {
    const pick = (id) => id && finish({ href: `item:${select.value}/${id}`, text: labelOf(id).title });
    place.replaceChildren(searchBox(select.value, { "aria-label": "Entry to link to" }, pick).box);
  }
  show();
  return h("div.lb-field", {}, h("span.lb-label", {}, "Or a page or entry"), h("div.lb-row", {}, select, place));
}

// Resolves to `{href, text}`, with an empty `href` to remove the link.
export function askForLink(current = "") {
  const target = current.match(INTERNAL)?.[1];
  return ask("Link", (finish) => {
    const address = h("input", { value: target ? "" : current, placeholder: "https://", required: true, autofocus: true });
    const onsubmit = (event) => {
      event.preventDefault();
      finish({ href: complete(address.value.trim()), text: address.value.trim() });
    };
    const toFile = async () => {
      const file = await pickFile();
      if (file) finish({ href: `asset:${file.id}`, text: file.name });
    };
    return h("form.lb-stack.link-form", { onsubmit },
      target && h("p.lb-note", {}, `Links to “${labelOf(target).title}”.`),
      labelled("Web address", address),
      entryChooser(finish),
      h("div.lb-row", {},
        h("button.lb-button.small.primary", {}, "Set link"),
        config.urls.findFiles && button("Link to a file", "attach_file", toFile),
        current && button("Remove link", "link_off", () => finish({ href: "" }))));
  });
}
