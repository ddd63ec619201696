// Turns a <select> into a search over a collection's entries.

import { badge, h, onRelease } from "./dom.js";
import { getJson } from "./http.js";

const shown = (entry) => h("div.found", {}, h("span", {}, entry.title), entry.badge && badge(entry.badge));

export function entryPicker(select, url, { onPick = () => {}, placeholder = "Search…" } = {}) {
  const picker = new TomSelect(select, {
    valueField: "id",
    labelField: "title",
    // The server has searched and ranked already.
    searchField: [],
    preload: "focus",
    loadThrottle: 150,
    refreshThrottle: 0,
    closeAfterSelect: true,
    highlight: false,
    placeholder,
    shouldLoad: () => true,
    async load(typed, done) {
      const found = await getJson(url, { q: typed }).then(({ data }) => data, () => []);
      if (typed === this.inputValue()) this.clearOptions();
      done(typed === this.inputValue() ? found : []);
    },
    render: { option: shown, item: shown, no_results: () => h("div.no-results", {}, "Nothing matches.") },
    onChange: (id) => onPick(picker.options[id] ?? null),
  });
  select.hidden = true;
  picker.on("dropdown_open", () => picker.inputValue() || picker.load(""));
  onRelease(select, () => picker.destroy());
  return picker;
}
