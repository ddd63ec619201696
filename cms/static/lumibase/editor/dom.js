// Builds elements. Strings become text nodes, so nothing that people typed is ever read as markup.

export function h(spec, attributes = {}, ...children) {
  const [tag, ...classes] = spec.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value || value === "" || value === 0) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...children.flat().filter(Boolean));
  return element;
}

export const $ = (selector) => document.querySelector(selector);
export const icon = (name) => h("span.material-symbols-outlined", { "data-icon": name, "aria-hidden": "true" });
export const badge = ([label, tone]) => h("span", { class: `lb-badge ${tone}` }, label);
export const option = ([value, label], chosen) => h("option", { value, selected: value === chosen }, label);

export const button = (label, symbol, onclick, attributes = {}) =>
  h("button.lb-button.small", { type: "button", onclick, ...attributes }, symbol && icon(symbol), label);

export const iconButton = (label, symbol, onclick) =>
  h("button.lb-button.small.quiet.icon", { type: "button", "aria-label": label, title: label, onclick }, icon(symbol));

let lastId = 0;
export const newId = () => `control-${++lastId}`;

export function labelled(label, control, help) {
  control.id ||= newId();
  return h("div.lb-field", {}, h("label", { for: control.id }, label), control, help && h("p.lb-help", {}, help));
}

export function humanise(name) {
  const words = name.replace(/([a-z])([A-Z])/g, "$1 $2").replace(/[_.-]+/g, " ").toLowerCase();
  return words.charAt(0).toUpperCase() + words.slice(1);
}

// Shows a dialog, and resolves to what `build` passes to `finish`, or to undefined if it is dismissed.
export function ask(title, build, { wide = false } = {}) {
  return new Promise((resolve) => {
    let answer;
    const finish = (value) => {
      answer = value;
      dialog.close();
    };
    const heading = h("div.lb-row.between", {}, h("h2", {}, title), iconButton("Close", "close", () => finish()));
    const dialog = h(wide ? "dialog.lb-dialog.wide" : "dialog.lb-dialog", { "aria-label": title });
    dialog.append(h("div.lb-stack", {}, heading, build(finish)));
    dialog.addEventListener("close", () => {
      dialog.remove();
      releaseDetached();
      resolve(answer);
    });
    document.body.append(dialog);
    dialog.showModal();
  });
}

const releases = new Map();

// Third-party components listen on the document, and must be told when their element has gone.
export const onRelease = (element, release) => releases.set(element, release);

export function releaseDetached() {
  for (const [element, release] of releases) {
    if (element.isConnected) continue;
    releases.delete(element);
    release();
  }
}
