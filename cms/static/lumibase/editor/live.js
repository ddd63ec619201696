// “Is it live yet?” Asks until every step is done, less often as time passes.

import { $ } from "./dom.js";
import { request } from "./http.js";

let following;

async function follow(version, delay) {
  const panel = $("#live");
  const markup = await request(`${panel.dataset.url}?version=${version}`).then((response) => response.text(), () => null);
  if (following !== version) return;
  if (markup && markup !== panel.shown) panel.innerHTML = panel.shown = markup;
  panel.hidden = !panel.shown;
  if (!panel.querySelector("[data-settled]")) setTimeout(follow, delay, version, Math.min(delay * 1.3, 15000));
}

export const showProgress = (version) => follow((following = version), 400);

// After a redirect, the address names the version to follow.
export function resumeProgress() {
  const address = new URL(location);
  const version = Number(address.searchParams.get("live"));
  if (!version) return;
  showProgress(version);
  address.searchParams.delete("live");
  history.replaceState(null, "", address);
}
