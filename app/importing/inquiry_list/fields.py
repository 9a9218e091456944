"""Make an inquiry of one row's cells."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from app.importing.inquiry_list import amounts, dates, headings, texts
from app.importing.inquiry_list.model import BadCell, Cell, Record, Refusal, quoted
from app.reading.model import Inquiry

_LETTERS = {
    "claim_request": """claim, request, inquiry, enquiry, balance request, anfrage, forderungsanfrage,
        forderungsabfrage, forderungsaufstellung, forderungsauskunft, saldenanfrage, erstanschreiben""",
    "settlement_offer": """settlement, offer, angebot, vergleich, vergleichsangebot, vergleichsvorschlag,
        einigungsversuch, einigungsvorschlag, regulierungsvorschlag, schuldenbereinigungsplan""",
}
_LETTER_BY_NAME = {
    headings.key(name): letter for letter, names in _LETTERS.items() for name in (letter, *names.split(","))
}
_IN_A_LINK = re.compile(r"(?:<(?:mailto:)?|mailto:)([^<>\s@]+@[^<>\s]+)>?$")


def _letter(cell: Cell) -> str:
    shown = texts.optional(cell) or "claim_request"
    if letter := _LETTER_BY_NAME.get(headings.key(shown)):
        return letter
    raise BadCell(
        f"{quoted(shown)} is no kind of letter. Write claim_request or settlement_offer, "
        "or leave the column out with the option column: letter=."
    )


def _address(cell: Cell) -> str:
    shown = texts.optional(cell)
    return found[1] if (found := _IN_A_LINK.search(shown)) else shown


class Converter:
    """Takes the columns' conventions, and the currency that the amount's heading names."""

    def __init__(self, decimal: str | None, date_order: str | None, currency: str) -> None:
        self._currency = currency
        self._parsers: dict[str, Callable[[Cell], object]] = {
            **dict.fromkeys(("id", "client_reference", "creditor_reference"), texts.reference),
            **dict.fromkeys(("client_name", "first_name", "last_name"), texts.text),
            **dict.fromkeys(("creditor_name", "representative", "message_id"), texts.optional),
            "creditor_email": _address,
            "amount": partial(amounts.amount, mark=decimal),
            "currency": amounts.currency,
            "letter": _letter,
            "sent_at": partial(dates.day, order=date_order),
        }

    def __call__(self, record: Record) -> Inquiry | Refusal:
        values: dict[str, Any] = {}
        faults = []
        for field, cell in record.cells.items():
            try:
                values[field] = self._parsers[field](cell)
            except BadCell as fault:
                faults.append(f"{field} {fault}")
        if faults := faults or self._complete(values, record):
            return Refusal(row=record.row, reason=" ".join(faults))
        return Inquiry(**values)

    def _complete(self, values: dict[str, Any], record: Record) -> list[str]:
        first, last = values.pop("first_name", ""), values.pop("last_name", "")
        if last:
            values["client_name"] = last if f" {first} " in f" {last} " else f"{first} {last}".strip()
        faults = [
            f"{field} is empty. Fill it in." for field in ("id", "client_name") if not values.get(field)
        ]
        sign = amounts.currency_in(record.cells.get("amount", ""))
        values["currency"] = values.get("currency") or sign or self._currency
        # A number format is often the whole column's, and "$" is the sign of many currencies.
        if sign not in ("", "USD", values["currency"]) and isinstance(record.cells["amount"], str):
            faults.append(f"amount is in {sign}, but currency is {values['currency']}. Correct one of them.")
        return faults
