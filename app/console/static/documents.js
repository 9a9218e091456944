// Hand in a document. The fields that are typed become its JSON Schema.

import { call, goTo } from "./console.js";

const form = document.getElementById("document");
const fields = document.getElementById("fields");
const blank = fields.lastElementChild.cloneNode(true);
blank.querySelector("[required]").required = false;

const part = (row, name) => row.querySelector(`[data-part=${name}]`);
const nameIn = (row) => part(row, "name").value.trim();
const rows = () => [...fields.querySelectorAll(".row")].filter(nameIn);

fields.addEventListener("input", () => {
  if (nameIn(fields.lastElementChild)) fields.append(blank.cloneNode(true));
  const seen = new Set();
  for (const row of fields.querySelectorAll(".row")) {
    part(row, "name").setCustomValidity(nameIn(row) && seen.has(nameIn(row)) ? form.dataset.twice : "");
    seen.add(nameIn(row));
  }
});
form.elements.schema.addEventListener("change", ({ target }) => (fields.disabled = target.files.length > 0));

// No field is required, so that the model need not make up a value that the text lacks.
function schema() {
  const properties = rows().map((row) => {
    const type = part(row, "type").value;
    const description = part(row, "description").value.trim() || undefined;
    return [nameIn(row), { ...(type === "date" ? { type: "string", format: "date" } : { type }), description }];
  });
  return JSON.stringify({ type: "object", properties: Object.fromEntries(properties) });
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (form.ariaBusy === "true") return;
  const body = new FormData(form);
  if (!fields.disabled) body.set("schema", schema());
  form.ariaBusy = "true";
  const job = await call("POST", "/api/v1/documents", body);
  form.ariaBusy = "false";
  if (job) goTo(`/documents/${job.job_id}`);
});
