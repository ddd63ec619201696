// Keeps a rule's row in step with its collection, and shows only the limits that were asked for.

const offers = JSON.parse(document.getElementById("offers").textContent);
const control = (row, name) => row.querySelector(`[name$="-${name}"]`);
const offersFor = (rule) => offers[control(rule, "collection").value];

function showLimits(rule) {
  const reach = control(rule, "reach").value;
  for (const part of rule.querySelectorAll("[data-reach]")) part.hidden = !part.dataset.reach.split(" ").includes(reach);
  rule.querySelector("[data-granted]").hidden = !control(rule, "limited").checked;
  for (const condition of rule.querySelectorAll("[data-row=condition]")) {
    control(condition, "value").disabled = control(condition, "operator").value.endsWith("null");
  }
}

function offerFilters(rule, within) {
  for (const select of within.querySelectorAll('select[name$="-field"]')) {
    const chosen = select.value;
    const options = Object.entries(offersFor(rule).filtered).map(([name, label]) => new Option(label, name, false, name === chosen));
    select.replaceChildren(...options);
  }
}

function offerFields(rule) {
  const name = control(rule, "collection").name.replace(/collection$/, "fields");
  const boxes = Object.entries(offersFor(rule).granted).map(([value, text]) => {
    const label = document.createElement("label");
    label.append(Object.assign(document.createElement("input"), { type: "checkbox", name, value }), text);
    return label;
  });
  rule.querySelector("[data-granted] fieldset > div").replaceChildren(...boxes);
}

document.querySelectorAll("[data-row=rule]").forEach(showLimits);
document.addEventListener("row-added", ({ target }) => {
  const rule = target.closest("[data-row=rule]");
  offerFilters(rule, target);
  if (target !== rule) control(target, "field").selectedIndex = 0;
  showLimits(rule);
});
document.addEventListener("change", ({ target }) => {
  const rule = target.closest("[data-row=rule]");
  if (!rule) return;
  if (target === control(rule, "collection")) {
    offerFilters(rule, rule);
    offerFields(rule);
  }
  showLimits(rule);
});
