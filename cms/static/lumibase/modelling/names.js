// Fills in an API name from the label before it, until someone types a name of their own.

const capitalised = (word) => word[0].toUpperCase() + word.slice(1);
const spellings = {
  snake_case: (words) => words.join("_"),
  "kebab-case": (words) => words.join("-"),
  PascalCase: (words) => words.map(capitalised).join(""),
  camelCase: (words) => words.map((word, n) => (n ? capitalised(word) : word)).join(""),
};

document.addEventListener("input", ({ target }) => {
  const spell = spellings[target.dataset.names];
  const name = spell && target.closest(".lb-field").nextElementSibling.querySelector("input");
  if (!name || name.disabled || (name.value && name.value !== name.dataset.suggested)) return;
  const words = target.value.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().match(/[a-z0-9]+/g) ?? [];
  name.value = name.dataset.suggested = spell(words).slice(0, 63);
  name.dispatchEvent(new Event("change", { bubbles: true }));
});
