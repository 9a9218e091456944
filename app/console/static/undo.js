// U takes back the last decision that this person made in this tab, and only while it still stands.

import { call, goTo } from "./console.js";
import "./keys.js";

const button = document.getElementById("undo");
const KEY = `decided by ${button.dataset.person}`; // a colleague may sign in on the same tab

/** `review` is the API's answer to the decision, and `booked` has a line for each booking that it made. */
export function remember({ id, resolved_at, postponed_until }, booked = []) {
  sessionStorage.setItem(KEY, JSON.stringify({ id, only: { resolved_at, postponed_until }, booked }));
  button.hidden = false;
}

export function forget() {
  sessionStorage.removeItem(KEY);
  button.hidden = true;
}

button.hidden = !sessionStorage.getItem(KEY);
button.addEventListener("click", async () => {
  const { id, only, booked } = JSON.parse(sessionStorage.getItem(KEY)) ?? {};
  if (!id || (booked.length && !confirm([button.dataset.question, ...booked].join("\n")))) return;
  button.disabled = true;
  if (await call("POST", `/api/v1/reviews/${id}/undo`, only)) {
    forget();
    goTo(`/reviews/${id}`, button.dataset.done);
  } else button.disabled = false;
});
