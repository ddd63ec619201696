// Sends the import form, and shows the lines of the reply as they arrive.

const [form, status, progress, notes, errors, onward] = ["import", "status", "progress", "notes", "errors", "onward"].map(
  (id) => document.getElementById(id),
);
const UNKNOWN = "The connection broke before the result came. Every row was saved or none: look at the list before you try again.";

function say(text, tone = "") {
  status.textContent = text;
  status.className = `lb-note ${tone}`;
}

function advance(text, done, total) {
  say(text, "info");
  if (total) Object.assign(progress, { max: total, value: done });
  else progress.removeAttribute("value");
}

function showProgress({ done, total }) {
  if (total) advance(`${done.toLocaleString()} of ${total.toLocaleString()} rows…`, done, total);
  else advance(done ? `Reading the file: ${done.toLocaleString()} rows…` : "Reading the file…");
}

function showErrors(news) {
  say("Nothing was imported.", "error");
  errors.hidden = false;
  const body = errors.querySelector("tbody");
  body.replaceChildren();
  for (const error of news.errors) {
    const row = body.insertRow();
    for (const text of [error.path ?? "The file", error.message]) row.insertCell().textContent = text;
  }
  const field = document.getElementById(news.field);
  field?.closest("details")?.setAttribute("open", "");
  field?.focus();
}

function showReport(news) {
  say(news.summary, news.dryRun ? "info" : "success");
  notes.textContent = news.notes.join("\n");
  notes.hidden = !news.notes.length;
  onward.firstElementChild.href = news.url;
  onward.hidden = news.dryRun;
  // So that a second click does not add the same rows again.
  if (!news.dryRun) form.elements.file.value = "";
}

function parsed(line) {
  try {
    return JSON.parse(line);
  } catch {
    return {};
  }
}

function lastLine(text) {
  return parsed(text.trimEnd().split("\n").at(-1));
}

function setBusy(busy) {
  progress.hidden = !busy;
  for (const button of form.querySelectorAll("button")) button.disabled = busy;
}

function finish(request) {
  const news = lastLine(request.responseText);
  setBusy(false);
  if (news.errors) showErrors(news);
  else if (news.summary) showReport(news);
  else if (request.status >= 400 && request.status < 500) say(`The server refused the file (${request.status}). Reload the page and try again.`, "error");
  else if (request.responseURL && request.responseURL !== form.action) say("You are signed out. Reload the page.", "error");
  else say(UNKNOWN, "warning");
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  notes.hidden = errors.hidden = onward.hidden = true;
  status.scrollIntoView({ block: "center" });
  const limit = Number(form.dataset.maxBytes);
  if (form.elements.file.files[0].size > limit) return say(`The file is larger than ${limit >> 20} MiB. Use the import command.`, "error");
  const request = new XMLHttpRequest();
  request.open("POST", form.action);
  request.upload.onprogress = ({ loaded, total }) => advance("Sending the file…", loaded, total);
  request.onprogress = () => {
    const news = lastLine(request.responseText);
    if ("done" in news) showProgress(news);
  };
  request.onloadend = () => finish(request);
  request.send(new FormData(form, event.submitter));
  setBusy(true);
  advance("Sending the file…");
});
