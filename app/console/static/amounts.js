// The one reader of typed amounts. It refuses whatever it would have to guess at.

import { locale, say } from "./words.js";

// Beside its code. A sign that several countries use stands for the field's currency, if that is one of them.
const SIGNS = {
  EUR: ["€", "euro", "euros"], GBP: ["£"], CHF: ["fr", "fr.", "sfr", "sfr.", "franken"], PLN: ["zł"], CZK: ["kč"],
  USD: ["$", "us$"], CAD: ["$"], AUD: ["$"], NZD: ["$"], SEK: ["kr", "kr."], NOK: ["kr", "kr."], DKK: ["kr", "kr."],
};
const AROUND_THE_NUMBER = /^(\D*?)\s*(\d(?:.*\d)?(?:[.,][-–—]{1,2})?)\s*(\D*)$/;
const NUMBER = /^(0|[1-9]\d{0,11}|[1-9]\d{0,2}([.,'’\s])\d{3}(?:\2\d{3}){0,2})(?:([.,])(\d{1,2})|[.,][-–—]{1,2})?$/;
const NEGATIVE = /^\D*[-−–—]\D*\d|\d\s*[-−–—]\D*$|\(.*\d.*\)|\d\s*(cr|h|haben|credit|guthaben)\.?$/i;
const PARTS = { principal: 1, interest: 1, costs: 1, payments: -1 };

export const formatAmount = new Intl.NumberFormat(locale, { minimumFractionDigits: 2 }).format;

/**
 * "1.234,56", "1,234.56" and "€ 1'234.56" as "1234.56", or null. Three digits after a mark are thousands.
 * Nothing may stand beside the number but the code or the sign of `currency`.
 */
export function parseAmount(typed, currency) {
  const [, before, number = "", after] = typed.trim().match(AROUND_THE_NUMBER) ?? [];
  const [, whole, thousands, point, cents = ""] = number.match(NUMBER) ?? [];
  if (!whole || (point && point === thousands)) return null;
  const code = (currency ?? "").trim().toUpperCase();
  const allowed = ["", ...(/^[A-Z]{3}$/.test(code) ? [code.toLowerCase(), ...(SIGNS[code] ?? [])] : [])];
  if (![before, after].every((mark) => allowed.includes(mark.toLowerCase()))) return null;
  return `${whole.replace(/\D/g, "")}.${cents.padEnd(2, "0")}`;
}

/** Why `parseAmount` has refused this. */
export function amountFault(typed, currency) {
  if (Object.keys(SIGNS).some((other) => parseAmount(typed, other))) {
    return currency ? say("otherCurrency", { currency: currency.toUpperCase() }) : say("noCurrency");
  }
  return say(NEGATIVE.test(typed.trim()) ? "negative" : "notAnAmount");
}

/** Whether parsed `figures` may be booked. If their parts do not make up their total, the person is asked. */
export function addsUpOrIsConfirmed(figures) {
  const inCents = (amount) => Number(amount.replace(".", ""));
  const given = Object.keys(PARTS).filter((name) => figures[name]);
  const sum = given.reduce((cents, name) => cents + PARTS[name] * inCents(figures[name]), 0);
  if (!figures.total || !given.length || sum === inCents(figures.total)) return true;
  const difference = say("partsDiffer", { sum: formatAmount(sum / 100), total: formatAmount(figures.total) });
  return confirm(`${difference} ${say("bookAnyway")}`);
}
