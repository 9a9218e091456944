// What every page shares: calls to the API, forms that make them, and local times.

const toastElement = document.getElementById("toast");
let toastTimer;

export function toast(text, { failed = false } = {}) {
  toastElement.textContent = text;
  toastElement.classList.toggle("failed", failed);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (toastElement.textContent = ""), failed ? 12000 : 6000);
}

/** Go to `url`, or show this page afresh, with a message that outlives the change. */
export function goTo(url, message) {
  if (message) sessionStorage.setItem("toast", message);
  url ? location.assign(url) : location.reload();
}

/** The answer's JSON. On an error it shows the cause (or `messages[status]`) and returns undefined. */
export async function call(method, url, body, messages = {}) {
  const headers = { "X-CSRF-Token": document.querySelector("meta[name=csrf-token]").content };
  if (body && !(body instanceof FormData || body instanceof Blob)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  const answer = await fetch(url, { method, headers, body }).catch(() => null);
  const content = await answer?.json().catch(() => null);
  if (answer?.ok) return content ?? {};
  if (answer?.status === 401) location.reload();
  else toast(messages[answer?.status] ?? content?.detail ?? toastElement.dataset.offline, { failed: true });
}

export const NOT_AN_AMOUNT = toastElement.dataset.notAnAmount;

/** "1.234,56", "1,234.56" and "1'234.5" as "1234.56" and so on. Three digits after a mark are thousands. */
export function parseAmount(typed) {
  const bare = typed.replace(/^[^\d-]+|[.,][-–]+$|[^\d.,-]+$/g, "").replace(/[.,][-–]+$/, "").trim();
  const [, whole, thousands, point, cents = ""] =
    bare.match(/^(\d{1,12}|[1-9]\d{0,2}([.,'’\s])\d{3}(?:\2\d{3}){0,2})(?:([.,])(\d{1,2}))?$/) ?? [];
  return whole && !(point && point === thousands) ? `${whole.replace(/\D/g, "")}.${cents.padEnd(2, "0")}` : null;
}

/** A form's fields as the API takes them, or undefined if an amount cannot be read. */
function fieldsOf(form, submitter) {
  const { empty } = form.dataset;
  const fields = [];
  for (const [name, typed] of new FormData(form, submitter)) {
    const input = form.elements[name];
    const value = typed && input.dataset && "money" in input.dataset ? parseAmount(typed) : typed;
    if (value === null) {
      toast(NOT_AN_AMOUNT, { failed: true });
      return input.focus();
    }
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
// and one named file as the whole body.
// With method="dialog" the browser sends nothing by itself, which it would do
// before this script has loaded, with the fields in the address.
document.addEventListener("submit", async (event) => {
  const form = event.target;
  const { api, method = "POST", confirm: question, then, done } = form.dataset;
  if (!api) return;
  event.preventDefault();
  if (form.ariaBusy === "true" || (question && !confirm(question))) return;
  const fields = fieldsOf(form, event.submitter);
  if (!fields) return;
  form.ariaBusy = "true";
  const body = form.elements.file?.files[0] ?? (fields.length ? Object.fromEntries(fields) : undefined);
  const answer = await call(method, api, body);
  if (answer) goTo(then?.replace(/\{(\w+)\}/, (_, name) => encodeURIComponent(answer[name])), done);
  else form.ariaBusy = "false";
});

document.querySelector("[data-language]").addEventListener("click", ({ currentTarget }) => {
  document.cookie = `sortroom_language=${currentTarget.dataset.language}; path=/; max-age=31536000; samesite=lax`;
  location.reload();
});

document.querySelector("[data-print]")?.addEventListener("click", () => print());

const locale = document.documentElement.lang === "de" ? "de-DE" : "en-GB";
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
