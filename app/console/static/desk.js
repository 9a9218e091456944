// The review screen: pick amounts from the original, choose the inquiry, and decide.

import { addsUpOrIsConfirmed, amountFault, call, faultOf, formatAmount, goTo, parseAmount, refuse, toast } from "./console.js";
import { isPlainKey, isTyping } from "./keys.js";
import { forget, remember } from "./undo.js";

const SYMBOLS = { "€": "EUR", "£": "GBP", $: "USD" };
const BALANCES = ["claim_statement", "no_claim"];
const ANSWERS = ["settlement_accepted", "settlement_declined"];
const form = document.getElementById("proposal");
const amounts = [...document.querySelectorAll("[data-amount]")];
const claims = () => [...form.querySelectorAll(".claim")];
const kind = (claim) => claim.querySelector("[name=kind]");
const isBooked = (claim) => "books" in kind(claim).selectedOptions[0].dataset;
const statesBalance = (claim) => kind(claim).value === "claim_statement";
const chosen = (claim) => claim.querySelector(".choice :checked");
const currency = (claim) => claim.querySelector("[name=currency]").value.trim().toUpperCase() || chosen(claim)?.dataset.currency;
const amountIn = (field) => parseAmount(field.value, currency(field.closest(".claim")));
const books = () => claims().some(isBooked);
let activeField = form.querySelector("[name=total]");
let activeClaim = claims()[0];
let picked = -1;

function refresh() {
  form.classList.toggle("books", books());
  for (const claim of claims()) {
    claim.classList.toggle("states-balance", statesBalance(claim));
    claim.querySelectorAll(".choice kbd").forEach((key, index) => (key.textContent = index < 9 ? index + 1 : ""));
  }
  for (const field of form.querySelectorAll("[data-money]")) field.classList.toggle("active", field === activeField);
}

function pick(amount) {
  kind(activeClaim).value = "claim_statement";
  const { source, attachment, page } = amount.closest(".sheet").dataset;
  activeField.value = formatAmount(amount.dataset.amount);
  const evidence = { field: activeField.name, source, page: Number(page) || null, quote: amount.dataset.quote.trim() };
  activeField.dataset.evidence = JSON.stringify([{ ...evidence, attachment: attachment ? Number(attachment) : null }]);
  if (amount.dataset.currency.length === 3) activeClaim.querySelector("[name=currency]").value = amount.dataset.currency;
  amounts.forEach((other) => other.classList.toggle("picked", other === amount));
  picked = amounts.indexOf(amount);
  refresh();
}

/** The claim as the API takes it, or undefined once the person has been told what is missing. */
function collect(claim) {
  const inquiry = chosen(claim);
  if (!isBooked(claim)) return { inquiry_id: inquiry?.value, kind: kind(claim).value };
  if (!inquiry) return refuse(claim.querySelector("[type=search]"), form.dataset.choose);
  const result = { inquiry_id: inquiry.value, kind: kind(claim).value, evidence: [] };
  for (const field of statesBalance(claim) ? claim.querySelectorAll(".figures input") : []) {
    const typed = field.value.trim();
    if (field.type === "date" && faultOf(field)) return refuse(field, faultOf(field));
    if (!typed && field.name !== "total") continue;
    result[field.name] = "money" in field.dataset ? amountIn(field) : typed;
    if (!result[field.name]) return refuse(field, amountFault(typed, currency(claim)));
    if (field.dataset.evidence) result.evidence.push(...JSON.parse(field.dataset.evidence));
  }
  return result;
}

/** Asks where the parts do not make up the total. A letter may well state a part or two and no principal. */
function acceptsItsSum(claim, figures) {
  const isEdited = (field) => field.name !== "total" && field.value !== field.defaultValue;
  const isMeantToAddUp = figures.principal || [...claim.querySelectorAll("[data-money]")].some(isEdited);
  return !isMeantToAddUp || addsUpOrIsConfirmed(figures);
}

/** Asks where a booking of this reply would go with nothing of its sort in its place on the same inquiry. */
function acceptsWithdrawals(collected) {
  const isReplaced = ({ dataset }) =>
    collected.some(({ inquiry_id, kind }) => inquiry_id === dataset.stands && ("isABalance" in dataset ? BALANCES : ANSWERS).includes(kind));
  const going = [...form.querySelectorAll("[data-stands]")].filter((entry) => !isReplaced(entry));
  return !going.length || confirm([form.dataset.withdraws, ...going.map((entry) => entry.textContent)].join("\n"));
}

function inShort(claim) {
  const client = chosen(claim).closest(".choice").querySelector("[data-show=client_name]").textContent;
  const total = statesBalance(claim) && `${formatAmount(amountIn(claim.querySelector("[name=total]")))} ${currency(claim)}`;
  return `${client}: ${total || kind(claim).selectedOptions[0].text}`;
}

async function decide(action, body, message, booked) {
  if (form.ariaBusy === "true") return;
  form.ariaBusy = "true";
  const { review, version, taken, next } = form.dataset;
  const answer = await call("POST", `/api/v1/reviews/${review}/${action}`, body && { ...body, version }, { 404: taken, 409: taken });
  if (answer) {
    if (message === form.dataset.left) forget();
    else remember(answer, booked);
    goTo(next, message);
  } else form.ariaBusy = "false";
}

async function search(field) {
  const words = field.value.trim();
  const found = words.length < 2 ? [] : await call("GET", `/api/v1/inquiries/search?q=${encodeURIComponent(words)}`);
  if (!found || words !== field.value.trim()) return;
  const claim = field.closest(".claim");
  const choices = claim.querySelector(".choices");
  choices.querySelectorAll(".found:not(:has(:checked))").forEach((choice) => choice.remove());
  const listed = (id) => [...choices.querySelectorAll("input")].find((input) => input.value === id);
  for (const inquiry of found.filter(({ id }) => !listed(id))) {
    const choice = document.getElementById("found").content.firstElementChild.cloneNode(true);
    const shown = { ...inquiry, amount: inquiry.amount && `${formatAmount(inquiry.amount)} ${inquiry.currency}` };
    choice.classList.add("found");
    choice.querySelectorAll("[data-show]").forEach((place) => (place.textContent = shown[place.dataset.show]));
    Object.assign(choice.querySelector("input"), { name: `inquiry-${claim.dataset.group}`, value: inquiry.id });
    choice.querySelector("input").dataset.currency = inquiry.currency;
    choices.append(choice);
  }
  refresh();
  return found.length ? listed(found[0].id) : undefined;
}

function addClaim() {
  const claim = claims().at(-1).cloneNode(true);
  claim.dataset.group = Number(claim.dataset.group) + 1;
  for (const input of claim.querySelectorAll("input")) {
    if (input.type === "radio") Object.assign(input, { name: `inquiry-${claim.dataset.group}`, checked: false });
    else if (input.name !== "currency") input.value = "";
    delete input.dataset.evidence;
  }
  kind(claim).value = kind(claims().at(-1)).value;
  claims().at(-1).after(claim);
  claim.querySelector("[type=search]").focus();
}

claims().forEach((claim, index) => (claim.dataset.group = index + 1));
amounts.forEach((amount) => amount.addEventListener("click", () => pick(amount)));
document.getElementById("add").addEventListener("click", addClaim);
document.getElementById("postpone")?.addEventListener("click", () => decide("postpone", undefined, form.dataset.postponed));
document.getElementById("leave")?.addEventListener("click", () => decide("resolve", { decision: "ignore" }, form.dataset.left));
document.getElementById("ignore").addEventListener("click", () => {
  if (acceptsWithdrawals([])) decide("resolve", { decision: "ignore", kind: "unrelated", claims: [], withdraw: true }, form.dataset.closed);
});

async function suggestClients({ target: field }) {
  const { list } = field;
  const words = field.value.trim();
  const found = words.length > 1 && (await call("GET", `/api/v1/clients?limit=8&q=${encodeURIComponent(words)}`));
  if (found && words === field.value.trim()) list.replaceChildren(...found.items.map(({ client, name }) => new Option(name, client)));
}

// Made afresh each time, with the amount that stands on the desk now.
document.getElementById("new-debt").addEventListener("click", () => {
  const dialog = document.importNode(document.getElementById("debt-dialog").content.firstElementChild, true);
  for (const field of ["[name=total]", "[name=currency]"]) dialog.querySelector(field).value = claims()[0].querySelector(field).value;
  dialog.querySelector("[name=client]").addEventListener("input", suggestClients);
  dialog.querySelector("#no-debt").addEventListener("click", () => dialog.close());
  dialog.addEventListener("keydown", (event) => event.stopPropagation()); // the desk's shortcuts rest meanwhile
  dialog.addEventListener("submit", forget); // U must not then undo the decision before this one
  dialog.addEventListener("close", () => dialog.remove());
  document.body.appendChild(dialog).showModal();
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (form.ariaBusy === "true") return;
  const collected = claims().map(collect);
  if (collected.includes(undefined)) return;
  const leading = claims().find(statesBalance) ?? claims().find(isBooked) ?? claims()[0];
  const resolution = { decision: books() ? "book" : "ignore", kind: kind(leading).value, claims: collected, withdraw: !books(), seen_at: form.dataset.seen };
  if (!claims().every((claim, at) => acceptsItsSum(claim, collected[at])) || !acceptsWithdrawals(collected)) return;
  const booked = claims().filter(isBooked).map(inShort);
  decide("resolve", resolution, books() ? [...booked, form.dataset.booked].join(" · ") : form.dataset.closed, booked);
});

form.addEventListener("click", ({ target }) => {
  if (!target.matches(".remove")) return;
  target.closest(".claim").remove();
  refresh();
  claims()[0].querySelector("input").focus();
});

form.addEventListener("focusin", ({ target }) => {
  activeClaim = target.closest(".claim") ?? (activeClaim.isConnected ? activeClaim : claims()[0]);
  if (target.matches("[data-money]")) activeField = target;
  else if (!activeClaim.contains(activeField)) activeField = activeClaim.querySelector("[name=total]");
  refresh();
});

form.addEventListener("input", ({ target }) => {
  delete target.dataset.evidence; // typed by hand, so the quote no longer stands for it
  if (target.type === "search") search(target);
  const [named] = (target.name === "total" && target.value.toUpperCase().match(/[€£$]|\b(EUR|GBP|CHF|USD)\b/)) || [];
  if (named) target.closest(".claim").querySelector("[name=currency]").value = SYMBOLS[named] ?? named;
});

form.addEventListener("change", ({ target }) => {
  if (target.matches("[data-money]") && amountIn(target)) target.value = formatAmount(amountIn(target));
  if (target.type === "radio") target.closest(".claim").querySelector("[name=currency]").value ||= target.dataset.currency;
  refresh();
});

const shortcuts = {
  t: () => {
    kind(activeClaim).value = "claim_statement"; // only a balance shows a total
    refresh();
    activeClaim.querySelector("[name=total]").select();
  },
  k: () => kind(activeClaim).focus(),
  "/": () => activeClaim.querySelector("[type=search]").select(),
  a: ({ shiftKey }) => {
    const next = amounts.at((Math.max(picked, shiftKey ? 0 : -1) + (shiftKey ? -1 : 1)) % amounts.length);
    next?.scrollIntoView({ block: "nearest" });
    if (next) pick(next);
  },
};

document.addEventListener("keydown", async (event) => {
  const { key, target } = event;
  if (key === "Enter" && event.repeat) return event.preventDefault(); // a held key must not book the next one unseen
  if (!isPlainKey(event)) return;
  if (key === "Escape") return document.getElementById("original").focus();
  if (key === "Enter" && target.type === "search") {
    event.preventDefault();
    const first = await search(target);
    if (!first) return toast(form.dataset.nothingFound);
    first.focus();
    return first.click();
  }
  if (key === "Enter" && !target.matches("a, button, summary") && (target.form ?? form) === form) {
    event.preventDefault();
    return form.requestSubmit();
  }
  if (isTyping(event)) return;
  if (/^[1-9]$/.test(key)) activeClaim.querySelectorAll(".choice input")[key - 1]?.click();
  else if (Object.hasOwn(shortcuts, key.toLowerCase())) {
    event.preventDefault();
    shortcuts[key.toLowerCase()](event);
  }
});

refresh();
document.getElementById("original").focus({ preventScroll: true });
document.getElementById("evidence")?.scrollIntoView({ block: "nearest" });
form.dataset.ready = "";
