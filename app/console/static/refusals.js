// Say beside a field what is wrong with it, whether the browser, a script or the API has found that.

import { locale, say } from "./words.js";

const notes = new WeakMap();
let count = 0;

const describers = (field) => field.getAttribute("aria-describedby")?.split(" ") ?? [];

function clear(field) {
  const note = notes.get(field);
  if (!note) return;
  notes.delete(field);
  note.remove();
  field.removeAttribute("aria-invalid");
  const others = describers(field).filter((id) => id !== note.id);
  others.length ? field.setAttribute("aria-describedby", others.join(" ")) : field.removeAttribute("aria-describedby");
}

export const clearRefusals = (form) => [...(form?.elements ?? [])].forEach(clear);

/** Show `message` at `field`, and go to its form's first refused field. It returns nothing. */
export function refuse(field, message) {
  clear(field);
  const label = field.closest("label");
  const note = Object.assign(document.createElement("p"), { id: `refusal-${++count}`, className: "refusal", textContent: message });
  note.setAttribute("role", "alert");
  // It runs under a whole row of fields, so it says which one it means.
  const name = label?.firstChild instanceof Text && label.firstChild.data.trim();
  if (name) note.dataset.label = name;
  (label ?? field).after(note);
  notes.set(field, note);
  field.setAttribute("aria-invalid", "true");
  field.setAttribute("aria-describedby", [...describers(field), note.id].join(" "));
  unfold(field);
  [...(field.form?.elements ?? [field])].find((one) => notes.has(one)).focus();
}

function unfold(element) {
  for (let folded; (folded = element.closest("details:not([open])")); ) folded.open = true;
}

/** For a path such as `total`, `period.count`, `claims.1.iban` (the second `iban`) or `ids.0`. */
function fieldFor(form, path) {
  const named = (name) => [...form.elements].filter((one) => [name, `${name}[]`].includes(one.name));
  const steps = path.split(".");
  const isIndex = (step) => /^\d+$/.test(step);
  const alike = named(steps.findLast((step) => !isIndex(step))).filter((one) => !["checkbox", "radio"].includes(one.type) || one.checked);
  return named(path)[0] ?? alike[steps.findLast(isIndex) ?? 0];
}

/** Show the API's `fields` in `form`, and return the messages for which it has no visible field. */
export function place(form, fields) {
  const messages = new Map();
  const rest = [];
  for (const [path, message] of Object.entries(fields)) {
    const field = form && fieldFor(form, path);
    if (field) unfold(field);
    if (field?.checkVisibility() && !field.disabled) messages.set(field, [...(messages.get(field) ?? []), message]);
    else rest.push(message);
  }
  for (const [field, its] of messages) refuse(field, its.join(" "));
  return rest;
}

/** What is wrong with this field by itself, if anything. A half-typed date has no value, and would pass for none. */
export function faultOf(field) {
  if (!field.willValidate) return;
  const { validity, type, value } = field;
  const isDate = type === "date";
  const limit = (bound) => ({ limit: isDate ? new Date(bound).toLocaleDateString(locale, { dateStyle: "medium", timeZone: "UTC" }) : bound });
  // To the browser, 26 is a whole year.
  if (isDate && (validity.badInput || (value && !/^(19|2\d)\d\d-/.test(value)))) return say("notADate");
  if (type === "number" && (validity.badInput || validity.stepMismatch) && !field.step) return say("notANumber");
  if (validity.valueMissing) return say("missing");
  if (validity.rangeUnderflow) return say(isDate ? "tooEarly" : "tooLow", limit(field.min));
  if (validity.rangeOverflow) return say(isDate ? "tooLate" : "tooHigh", limit(field.max));
  if (validity.tooShort) return say("tooShort", { limit: field.minLength });
  return field.validationMessage || undefined;
}

// In the place of the browser's bubble, which is in the browser's language and soon gone.
document.addEventListener("invalid", (event) => {
  event.preventDefault();
  const { form } = event.target;
  clearRefusals(form);
  for (const field of form?.elements ?? [event.target]) if (faultOf(field)) refuse(field, faultOf(field));
}, true);
document.addEventListener("input", ({ target }) => clear(target));
for (const type of ["submit", "reset"]) document.addEventListener(type, ({ target }) => clearRefusals(target), true);
