// Letters are sent one by one and followed until they are read. The list is previewed, and then stored.

import { call, toast } from "./console.js";

const OPEN = ["queued", "scheduled", "processing"];
const POLLED_AT_ONCE = 10;
const SHOWN_REFUSALS = 1000;

const byId = (id) => document.getElementById(id);

/** Why the last call failed. It moves from the toast to where it belongs. */
function takeFault() {
  const fault = byId("toast").textContent;
  toast("");
  return fault;
}

// Letters

const unsent = [];
const unread = [];
const fate = (name) => byId("fates").content.querySelector(`[data-fate=${name}]`).cloneNode(true);
const show = (row, name) => row.cells[1].replaceChildren(fate(name));

async function send({ file, row }) {
  const receipt = await call("POST", `/api/v1/replies?${new URLSearchParams({ name: file.name })}`, file);
  show(row, receipt ? "queued" : "refused");
  if (!receipt) return row.querySelector("p").append(takeFault());
  if (!receipt.job_id) {
    show(row, "refused");
    return row.querySelector("p").append(fate("removed"));
  }
  if (receipt.status === "duplicate") row.querySelector("p").append(fate("duplicate"));
  row.querySelector("a").href = `/jobs/${receipt.job_id}`;
  unread.push({ row, id: receipt.job_id });
}

function showProgress(row, { done, total, unit }) {
  const words = fate(unit).textContent.replace("{done}", done).replace("{total}", total);
  row.querySelector("p:last-child").textContent = words;
}

async function follow() {
  for (const letter of unread.splice(0, POLLED_AT_ONCE)) {
    const job = await call("GET", `/api/v1/jobs/${letter.id}`);
    if (!job || OPEN.includes(job.status)) unread.push(letter);
    if (!job) continue;
    const decision = OPEN.includes(job.status) ? undefined : job.result?.decision;
    if (job.progress) showProgress(letter.row, job.progress);
    show(letter.row, decision ?? job.status);
    if (decision) letter.row.querySelector("a").href = `/mail/${letter.id}`;
  }
  setTimeout(follow, 1000);
}

byId("letters").addEventListener("change", async ({ target: input }) => {
  const isSending = unsent.length > 0;
  for (const file of input.files) {
    const row = byId("letter").content.firstElementChild.cloneNode(true);
    row.querySelector("a").textContent = file.name;
    show(row, "sending");
    byId("letters").querySelector("tbody").append(row);
    unsent.push({ file, row });
  }
  input.value = "";
  for (; !isSending && unsent.length; unsent.shift()) await send(unsent[0]);
});
addEventListener("beforeunload", (event) => unsent.length && event.preventDefault());
follow();

// The inquiry list

const form = byId("list").querySelector("form");
const columns = form.querySelectorAll("[data-field]");
const headings = new Set();
let list;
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
  if (report.refused.some(({ reason }) => reason.includes("the option"))) byId("options").open = true;
  byId("store").disabled = !(report.created + report.updated);
  if (!report.dry_run) form.querySelector("[data-when=stored]").focus();
}

async function submit({ store }) {
  const turn = ++latest;
  const query = new URLSearchParams([...new FormData(form)].filter(([name, value]) => name !== "file" && value));
  query.set("dry_run", !store);
  byId("store").disabled = true;
  form.ariaBusy = "true";
  const report = await call("POST", `/api/v1/inquiries?${query}`, list);
  if (turn !== latest) return;
  form.ariaBusy = "false";
  byId("report").hidden = !report;
  byId("fault").hidden = Boolean(report);
  byId("options").hidden = store && Boolean(report);
  if (report) return showReport(report);
  const fault = (byId("fault").textContent = takeFault());
  // A list that is refused as a whole has no report, but the error quotes the headings in question.
  if (fault.includes("=HEADING")) offer([...fault.matchAll(/"([^"]+)"/g)].map(([, heading]) => heading));
  byId("options").open = true;
}

form.addEventListener("change", ({ target }) => {
  if (target.files?.length) {
    list = target.files[0];
    form.reset(); // so that the same file, corrected, can be chosen again
    form.querySelector("[data-name]").textContent = list.name;
    headings.clear();
    for (const select of columns) {
      select.length = 2;
      select.options[0].text = select.options[0].dataset.text;
    }
  }
  if (list) submit({ store: false });
});
form.addEventListener("submit", (event) => event.preventDefault());
byId("store").addEventListener("click", () => submit({ store: true }));
