// Letters are sent one by one and followed until they are settled. The list is previewed, and then stored.

import { ask } from "./console.js";
import { say } from "./words.js";

const FOLLOWED_AT_ONCE = 10;
const TURN_MS = 1000;
const WAITING_EVERY_MS = 3000;
const SHOWN_REFUSALS = 1000;

const byId = (id) => document.getElementById(id);

// Letters

const unsent = [];
const followed = [];

const copyOf = (name) => byId("words").content.querySelector(`[data-name=${name}]`).cloneNode(true);

function show(row, state, ...remark) {
  row.dataset.state = state;
  row.querySelector(".fate").replaceChildren(copyOf(state));
  row.querySelector(".remark").replaceChildren(...remark);
}

/** A remark whose buttons do `actions`, in their order. */
function offering(name, ...actions) {
  const remark = copyOf(name);
  remark.querySelectorAll("button").forEach((button, index) => button.addEventListener("click", actions[index]));
  return remark;
}

async function send(letter) {
  const { file, row, isALetter } = letter;
  const query = new URLSearchParams({ name: file.name, unless_list: !isALetter });
  const { content: receipt, fault, isUnsure } = await ask("POST", `/api/v1/replies?${query}`, file, { knowsRepeats: true });
  if (isUnsure) return show(row, "unsure", offering("again", () => enqueue(letter)));
  if (!receipt) return show(row, "refused", fault);
  if (receipt.status === "inquiry_list") {
    const asList = () => preview(file, row);
    return show(row, "undecided", offering("which", asList, () => enqueue({ ...letter, isALetter: true })));
  }
  if (!receipt.job_id) return show(row, "refused", copyOf("removed"));
  show(row, "received", ...(receipt.status === "duplicate" ? [copyOf("duplicate")] : []));
  row.querySelector("a").href = `/jobs/${receipt.job_id}`;
  followed.push({ row, id: receipt.job_id, follow: "read" });
}

async function enqueue(letter) {
  show(letter.row, "sending");
  if (unsent.push(letter) > 1) return;
  for (; unsent.length; unsent.shift()) await send(unsent[0]);
}

function showFate(letter, fate) {
  const { link, follow } = fate.dataset;
  const name = letter.row.querySelector("a");
  link ? (name.href = link) : name.removeAttribute("href");
  for (const part of fate.children) {
    const shown = letter.row.querySelector(`.${part.classList[0]}`);
    if (!shown.isEqualNode(part)) shown.replaceWith(part.cloneNode(true));
  }
  letter.follow = follow;
}

// A letter that waits may be decided at any time, by a colleague or by a new list.
const isDue = ({ follow, askedAt = 0 }) =>
  follow === "read" || (follow === "waits" && !document.hidden && Date.now() - askedAt > WAITING_EVERY_MS);

async function follow() {
  const due = followed.filter(isDue).sort((one, other) => (one.askedAt ?? 0) - (other.askedAt ?? 0)).slice(0, FOLLOWED_AT_ONCE);
  if (!due.length) return;
  for (const letter of due) letter.askedAt = Date.now();
  const query = new URLSearchParams(due.map(({ id }) => ["job", id]));
  // Nobody asked for this request, so it must not keep the session alive.
  const answer = await fetch(`/upload/fates?${query}`, { redirect: "manual", headers: { "X-Background": "1" } });
  if (answer.type === "opaqueredirect") {
    followed.length = 0; // signed out
    return location.reload();
  }
  const fates = new DOMParser().parseFromString(await answer.text(), "text/html");
  if (answer.ok) for (const letter of due) showFate(letter, fates.querySelector(`[data-job="${letter.id}"]`));
}

async function keepFollowing() {
  await follow().catch(() => {}); // the next turn tries again
  setTimeout(keepFollowing, TURN_MS);
}

byId("letters").addEventListener("change", ({ target: input }) => {
  for (const file of input.files) {
    const row = byId("letter").content.firstElementChild.cloneNode(true);
    row.querySelector("a").textContent = file.name;
    byId("letters").querySelector("ul").append(row);
    enqueue({ file, row });
  }
  input.value = "";
});
addEventListener("beforeunload", (event) => {
  if (unsent.length || document.querySelector("[data-state=undecided], [data-state=unsure]")) event.preventDefault();
});
keepFollowing();

// The inquiry list

const form = byId("list").querySelector("form");
const columns = form.querySelectorAll("[data-field]");
const headings = new Set();
let list;
let listsRow; // if it was dropped among the letters
let latest = 0;

function offer(found) {
  for (const heading of found) {
    if (headings.has(heading)) continue;
    headings.add(heading);
    for (const select of columns) select.add(new Option(heading, `${select.dataset.field}=${heading}`));
  }
}

function showNotes({ possible_duplicates: marked, ignored_cells: ignored, dry_run: isPreview }) {
  byId("marked").hidden = !marked.length;
  const rows = byId("marked").querySelector("tbody");
  rows.replaceChildren();
  for (const { client, creditor_name: creditor, inquiry_id: id, may_duplicate: others } of marked.slice(0, SHOWN_REFUSALS)) {
    const line = rows.insertRow();
    const link = Object.assign(document.createElement("a"), { textContent: client });
    if (!isPreview) link.href = `/clients/file/${encodeURIComponent(client)}`;
    line.insertCell().append(link);
    line.insertCell().textContent = `${creditor}: ${[...others, id].join(", ")}`;
  }
  byId("ignored").hidden = !ignored.length;
  byId("ignored").lastElementChild.textContent = ignored.slice(0, 20).map(({ row, reason }) => `${row}: ${reason}`).join(" ");
}

const namesAnOption = (message) => message.includes("the option") || message.includes(byId("options").querySelector("summary").textContent.trim());

function showReport(report) {
  const state = report.dry_run ? "preview" : "stored";
  for (const part of form.querySelectorAll("[data-when]")) part.hidden = part.dataset.when !== state;
  for (const figure of form.querySelectorAll("[data-count]")) {
    figure.textContent = report[figure.dataset.count].toLocaleString(document.documentElement.lang);
  }
  byId("unused").hidden = !report.ignored_columns.length;
  byId("unused").lastElementChild.textContent = report.ignored_columns.join(", ");
  byId("refused").hidden = !report.refused_count;
  const refused = byId("refused").querySelector("tbody");
  refused.replaceChildren();
  for (const { row, reason } of report.refused.slice(0, SHOWN_REFUSALS)) {
    const line = refused.insertRow();
    Object.assign(line.insertCell(), { textContent: row, className: "figure" });
    line.insertCell().textContent = reason;
  }
  if (report.refused_count > SHOWN_REFUSALS) refused.insertRow().insertCell().textContent = "…";
  showNotes(report);
  offer([...Object.values(report.columns), ...report.ignored_columns]);
  for (const { options, dataset } of columns) {
    const heading = report.columns[dataset.field];
    options[0].text = heading && options[0].selected ? `✓ ${heading}` : options[0].dataset.text;
  }
  if (report.refused.some(({ reason }) => namesAnOption(reason))) byId("options").open = true;
  byId("store").disabled = !(report.created + report.updated);
  if (!report.dry_run) form.querySelector("[data-when=stored]").focus();
}

async function submit({ store }) {
  const turn = ++latest;
  const query = new URLSearchParams([...new FormData(form)].filter(([name, value]) => name !== "file" && value));
  query.set("dry_run", !store);
  byId("store").disabled = true;
  form.ariaBusy = "true";
  const { content: report, fault, isUnsure } = await ask("POST", `/api/v1/inquiries?${query}`, list);
  if (turn !== latest) return;
  if (store && report && listsRow) show(listsRow, "imported");
  form.ariaBusy = "false";
  const mayTryAgain = store && isUnsure;
  byId("store").disabled = !mayTryAgain;
  byId("report").hidden = !(report || mayTryAgain);
  byId("fault").hidden = Boolean(report);
  byId("options").hidden = store && Boolean(report);
  if (report) return showReport(report);
  // A preview stores nothing, whatever became of its answer.
  byId("fault").textContent = isUnsure && !store ? say("offline") : fault;
  if (mayTryAgain) return void (byId("unstored").hidden = true);
  // A list that is refused as a whole has no report, but the error quotes the headings in question.
  if (namesAnOption(fault)) offer([...fault.matchAll(/"([^"]+)"/g)].map(([, heading]) => heading));
  byId("options").open = true;
}

function preview(file, row) {
  [list, listsRow] = [file, row];
  form.reset(); // so that the same file, corrected, can be chosen again
  form.querySelector("[data-name]").textContent = list.name;
  headings.clear();
  for (const select of columns) {
    select.length = 2;
    select.options[0].text = select.options[0].dataset.text;
  }
  form.elements.file.focus();
  submit({ store: false });
}

form.addEventListener("change", ({ target }) => {
  if (target.files?.length) preview(target.files[0]);
  else if (list) submit({ store: false });
});
form.addEventListener("submit", (event) => event.preventDefault());
byId("store").addEventListener("click", () => submit({ store: true }));
