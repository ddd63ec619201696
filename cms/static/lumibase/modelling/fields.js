// Shows only the options that fit a field's type.

const control = (row, name) => row.querySelector(`[name$="-${name}"]`);

function showFittingOptions(row) {
  const type = control(row, "type").value;
  for (const option of row.querySelectorAll("[data-types]")) option.hidden = !option.dataset.types.split(" ").includes(type);
}

// A new slug is unique unless someone says otherwise, as it is through the API.
function suggestUnique(row) {
  const unique = control(row, "unique");
  if (!unique || unique.dataset.chosen || control(row, "renamedFrom").value) return;
  unique.checked = control(row, "type").value === "slug" || control(row, "name").value === "slug";
}

document.querySelectorAll("[data-row=field]").forEach(showFittingOptions);
document.addEventListener("row-added", ({ target }) => showFittingOptions(target));
document.addEventListener("change", ({ target }) => {
  const row = target.closest("[data-row=field]");
  if (!row) return;
  if (target === control(row, "unique")) target.dataset.chosen = "yes";
  if (target === control(row, "type") || target === control(row, "name")) suggestUnique(row);
  showFittingOptions(row);
});
