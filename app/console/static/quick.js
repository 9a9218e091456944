// The list of nearly sure proposals. A row stays in its place once it is settled, so nothing moves under a key.

import { ask, toast } from "./console.js";
import { isPlainKey } from "./keys.js";
import { remember } from "./undo.js";

const list = document.getElementById("quick");
const rows = [...(list?.children ?? [])];

/** Go to the first of these rows that is still to be confirmed, or else to `otherwise`. */
function goToFirst(candidates, otherwise) {
  const row = candidates.find((one) => one.querySelector("button"));
  (row?.querySelector("button") ?? otherwise)?.focus({ preventScroll: Boolean(row) });
  row?.scrollIntoView({ block: "nearest" });
}

const goPast = (row) => goToFirst(rows.slice(rows.indexOf(row) + 1), document.getElementById("onward"));

async function book(row) {
  if (row.ariaBusy === "true") return;
  row.ariaBusy = "true";
  const { review, version } = row.dataset;
  const { seen, taken, booked } = list.dataset;
  const { content: answer, fault, status, isUnsure } = await ask("POST", `/api/v1/reviews/${review}/confirm`, { version, seen_at: seen });
  if (!answer) toast([404, 409].includes(status) ? taken : fault, { failed: true, stays: isUnsure });
  if (isUnsure) return void (row.ariaBusy = "false"); // it may be booked, which the same button finds out
  if (answer) {
    const lines = [...row.querySelectorAll("[data-in-short]")].map(({ dataset }) => dataset.inShort);
    remember(answer, lines);
    toast([...lines, booked].join(" · "));
  }
  // After a refusal the next row is not offered, as a quick hand would pass over the message.
  const isCurrent = row.contains(document.activeElement);
  if (isCurrent && answer) goPast(row);
  else if (isCurrent) row.querySelector("a").focus();
  row.querySelector("button").remove();
  row.querySelector(`[data-when=${answer ? "booked" : "refused"}]`).hidden = false;
  row.ariaBusy = "false";
}

for (const row of rows) {
  // The second click of a double click may land on the next row, once that has scrolled into view.
  row.querySelector("button").addEventListener("click", ({ detail }) => detail < 2 && book(row));
}

const shortcuts = {
  n: goPast,
  arrowdown: goPast,
  arrowup: (row) => goToFirst(rows.slice(0, row ? rows.indexOf(row) : undefined).reverse()),
  o: (row) => row?.querySelector("a").click(),
};

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (key === "enter" && event.repeat) return event.preventDefault(); // a held key must not book the next one unseen
  if (!list || !isPlainKey(event) || !Object.hasOwn(shortcuts, key)) return;
  event.preventDefault();
  shortcuts[key](event.target.closest("[data-review]"));
});

goToFirst(rows);
