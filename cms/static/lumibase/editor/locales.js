// The language tabs, each with how much is left to translate.

import { $, badge, h } from "./dom.js";
import { blocksIn, config, emit, holdsBlocks, isEmpty, on, values, view } from "./state.js";

const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);

function untranslated(fields, data, code) {
  return sum(fields.map((field) => {
    const held = data[field.name];
    const value = field.localized ? held?.[code] : held;
    if (field.localized && isEmpty(value)) return Number(Object.values(held ?? {}).some((other) => !isEmpty(other)));
    if (!holdsBlocks(field)) return 0;
    return sum(blocksIn(field, value).map((block) => untranslated(config.blocks[block.component]?.fields ?? [], block.data, code)));
  }));
}

export function showLocale(locale) {
  if (locale === view.locale) return;
  view.locale = locale;
  emit("locale");
}

export function startLocaleTabs() {
  const blockFields = config.fields.some(holdsBlocks) ? Object.values(config.blocks).flatMap((kind) => kind.fields) : [];
  if (config.locales.length < 2 || ![...config.fields, ...blockFields].some((field) => field.localized)) return;
  const tabs = config.locales.map((locale) => h("button", { type: "button", onclick: () => showLocale(locale) }));
  const refresh = () =>
    config.locales.forEach((locale, index) => {
      const left = untranslated(config.fields, values, locale.code);
      tabs[index].replaceChildren(locale.name, left ? badge([`${left} to translate`, "warning"]) : "");
      tabs[index].ariaCurrent = locale === view.locale ? "true" : null;
    });
  $("#locales").append(...tabs);
  $("#locales").hidden = false;
  for (const name of ["edit", "locale", "saved"]) on(name, refresh);
  refresh();
}
