// What every page shares: calls to the API, forms that make them, and local times.

import { addsUpOrIsConfirmed, amountFault, formatAmount, parseAmount } from "./amounts.js";
import { clearRefusals, faultOf, place, refuse } from "./refusals.js";
import { locale, say } from "./words.js";

export { addsUpOrIsConfirmed, amountFault, formatAmount, parseAmount } from "./amounts.js";
export { faultOf, refuse } from "./refusals.js";

const DOUBLE_CLICK_MS = 1000;

const toastElement = document.getElementById("toast");
let toastTimer;
let isLeaving = false;

export function toast(text, { failed = false, stays = false } = {}) {
  // Outside an open dialog it would be dimmed, and hidden from a screen reader.
  const host = document.querySelector("dialog:modal") ?? document.body;
  if (toastElement.parentElement !== host) host.append(toastElement);
  toastElement.textContent = text;
  toastElement.classList.toggle("failed", failed);
  clearTimeout(toastTimer);
  if (!stays) toastTimer = setTimeout(() => (toastElement.textContent = ""), failed ? 12000 : 6000);
}

/** Go to `url`, or show this page afresh, with a message that outlives the change. */
export function goTo(url, message) {
  if (message) sessionStorage.setItem("toast", message);
  isLeaving = true;
  url ? location.assign(url) : location.reload();
}

// A change keeps its Idempotency-Key until it is known to be made, so trying it again never makes it twice.
const unsettled = new Map();
let lastMade;

function nameOf(method, url, body) {
  const plain = (_, value) =>
    value instanceof FormData ? [...value] : value instanceof Blob ? [value.name, value.size, value.lastModified] : value;
  return JSON.stringify([method, url, body], plain);
}

function keyFor(change) {
  if (lastMade?.change === change && (isLeaving || performance.now() - lastMade.at < DOUBLE_CLICK_MS)) return lastMade.key;
  // Not randomUUID, which a page without HTTPS lacks.
  if (!unsettled.has(change)) unsettled.set(change, crypto.getRandomValues(new Uint32Array(4)).join("-"));
  return unsettled.get(change);
}

/**
 * Call the API and show nothing. It gives `{content}`, or else `{fault, status, fields, isUnsure}`.
 * With `isUnsure`, a change may have been made all the same. A route that `knowsRepeats` by itself
 * is then run again by the next try.
 */
export async function ask(method, url, body, { knowsRepeats = false } = {}) {
  const headers = { "X-CSRF-Token": document.querySelector("meta[name=csrf-token]").content };
  const change = method === "GET" ? undefined : nameOf(method, url, body);
  const wasTried = unsettled.has(change);
  const key = change && (headers["Idempotency-Key"] = keyFor(change));
  if (body && !(body instanceof FormData || body instanceof Blob)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  const answer = await fetch(url, { method, headers, body }).catch(() => null);
  const status = answer?.status;
  const content = status === 204 ? {} : await answer?.json().catch(() => null);
  if (answer?.ok && content) {
    if (change) lastMade = { change, key, at: performance.now() };
    unsettled.delete(change);
    return { content };
  }
  if (status === 401) goTo(null, wasTried && say("unknown"));
  const outcome = answer?.headers.get("Idempotency-Outcome");
  if (knowsRepeats && (outcome === "unknown" || status >= 500)) unsettled.delete(change);
  if (outcome === "unknown" || outcome === "done") return { fault: say(outcome), isUnsure: true };
  if (!content?.detail) return { fault: say(change ? "lost" : "offline"), isUnsure: Boolean(change) };
  return { fault: content.detail, status, fields: content.fields, isUnsure: Boolean(change) && status >= 500 };
}

const formInUse = () => document.querySelector("form[aria-busy=true]") ?? document.activeElement?.form;

/**
 * The answer's JSON. On an error it returns undefined, and shows the cause beside the fields of `form`.
 * What belongs to no field goes into the toast, or `messages[status]` in its place.
 */
export async function call(method, url, body, messages = {}, form = formInUse()) {
  if (method !== "GET") clearRefusals(form);
  const { content, fault, status, fields, isUnsure } = await ask(method, url, body);
  if (content && method !== "GET" && toastElement.matches(".failed")) toast("");
  if (content || status === 401) return content;
  const rest = Object.keys(fields ?? {}).length ? place(form, fields).join(" ") : (messages[status] ?? fault);
  toast(rest, { failed: true, stays: isUnsure });
}

const isMoney = (field) => field.matches("[data-money]");
const currencyOf = (field) => field.form?.elements.currency?.value || field.dataset.currency;

function faultIn(field) {
  const isUnread = isMoney(field) && !field.disabled && field.value.trim() && !parseAmount(field.value, currencyOf(field));
  return isUnread ? amountFault(field.value, currencyOf(field)) : faultOf(field);
}

/** A form's fields as the API takes them, or undefined once the person has been told what is wrong. */
function fieldsOf(form, submitter) {
  const faulty = [...form.elements].filter(faultIn);
  if (faulty.length) return faulty.forEach((field) => refuse(field, faultIn(field)));
  const { empty } = form.dataset;
  const fields = [];
  for (const [name, typed] of new FormData(form, submitter)) {
    const input = form.elements[name];
    const value = input instanceof Element && isMoney(input) ? (parseAmount(typed, currencyOf(input)) ?? "") : typed;
    if (name.endsWith("[]")) fields.push([name.slice(0, -2), new FormData(form).getAll(name)]);
    else if (name.includes(".")) {
      const [whole, part] = name.split(".");
      fields.push([whole, { ...Object.fromEntries(fields)[whole], [part]: value }]);
    } else if (value || empty) fields.push([name, value || (empty === "null" ? null : "")]);
  }
  return fields;
}

// <form data-api="URL" [data-method] [data-confirm] [data-then="URL"] [data-done="message"]> sends its
// fields as JSON, leaving out the empty ones unless it has data-empty="null" or "text". In data-then, {field}
// stands for that field of the answer. A field named a.b is sent as {a: {b}}, those named a[] as a list,
// and one named file as the whole body. data-effects has a message for each `effect` of the answer, as JSON.
// A field with data-money is in the currency of the field `currency`, or else of its data-currency.
// With method="dialog" the browser sends nothing by itself, which it would do
// before this script has loaded, with the fields in the address.
document.addEventListener("submit", async (event) => {
  const form = event.target;
  const { api, method = "POST", confirm: question, then, done, effects = "{}" } = form.dataset;
  if (!api) return;
  event.preventDefault();
  if (form.ariaBusy === "true") return;
  const fields = fieldsOf(form, event.submitter);
  if (!fields || !addsUpOrIsConfirmed(Object.fromEntries(fields)) || (question && !confirm(question))) return;
  form.ariaBusy = "true";
  const body = form.elements.file?.files[0] ?? (fields.length ? Object.fromEntries(fields) : undefined);
  const answer = await call(method, api, body, {}, form);
  if (!answer) return void (form.ariaBusy = "false");
  goTo(then?.replace(/\{(\w+)\}/, (_, name) => encodeURIComponent(answer[name])), JSON.parse(effects)[answer.effect] ?? done);
});

// The second half of a double click may land on the next page, where another row's button has moved up.
document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (event.detail > 1 && button?.form && button.type === "submit") event.preventDefault();
}, true);

// Show how an amount was understood. One with a currency stays as typed, to be checked again if that changes.
document.addEventListener("change", ({ target: field }) => {
  const amount = field.form?.dataset.api && isMoney(field) && parseAmount(field.value);
  if (amount) field.value = formatAmount(amount);
});

document.querySelector("[data-language]").addEventListener("click", ({ currentTarget }) => {
  document.cookie = `sortroom_language=${currentTarget.dataset.language}; path=/; max-age=31536000; samesite=lax`;
  location.reload();
});

document.querySelector("[data-print]")?.addEventListener("click", () => print());

export function showLocalTimes(root) {
  for (const time of root.querySelectorAll("time[datetime]:not([data-office])")) {
    time.textContent = new Date(time.dateTime).toLocaleString(locale, { dateStyle: "medium", timeStyle: "short" });
  }
}
showLocalTimes(document);

if (sessionStorage.toast) toast(sessionStorage.toast);
sessionStorage.removeItem("toast");

// A link may point to a section that is folded.
function unfoldTheTarget() {
  const target = document.getElementById(location.hash.slice(1));
  if (target instanceof HTMLDetailsElement) target.open = true;
}
addEventListener("hashchange", unfoldTheTarget);
unfoldTheTarget();
