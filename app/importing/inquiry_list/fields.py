"""Make an inquiry of one row's cells."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime
from functools import partial
from typing import Any

from app.db import storable, storable_json
from app.importing.inquiry_list import amounts, dates, headings, texts
from app.importing.inquiry_list.model import (
    METADATA_CHARACTERS,
    BadCell,
    Cell,
    ListedInquiry,
    Record,
    Refusal,
    quoted,
)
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
_TICKS = dict.fromkeys(("yes", "y", "true", "x", "1", "ja", "j", "wahr"), True)
_TICKS |= dict.fromkeys(("no", "n", "false", "0", "nein", "falsch"), False)
_FORM_OF_ADDRESS = re.compile(r"(?:(?:mrs?|ms|mx|miss|dr|prof|sir|rev|herr|frau)\b\.? ?)+", re.IGNORECASE)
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


def _tick(cell: Cell) -> bool | None:
    shown = texts.optional(cell).lower()
    if shown and shown not in _TICKS:
        raise BadCell(f"{quoted(shown)} is neither yes nor no. Write one of them, or leave it empty.")
    return _TICKS.get(shown)


def _title(cell: Cell) -> str:
    """In older lists the column "Title" is the client's."""
    shown = texts.optional(cell)
    return "" if _FORM_OF_ADDRESS.fullmatch(shown) or _TICKS.get(shown.lower()) is False else shown


def _birthday(cell: Cell, order: str | None) -> str | None:
    day = dates.day(cell, order)
    if day and day > datetime.now(UTC).date():  # A year of two digits.
        day = day.replace(year=day.year - 100)
    return _iso(day)


def _iso(day: date | None) -> str | None:
    return day.isoformat() if day else None


def _metadata(cell: Cell) -> object:
    """A JSON object, or else any text."""
    if not isinstance(cell, str):
        return texts.text(cell)
    if len(cell) > METADATA_CHARACTERS:
        raise BadCell(f"is longer than {METADATA_CHARACTERS:,} characters. Shorten it.")
    with suppress(ValueError, RecursionError):
        if isinstance(parsed := json.loads(cell, parse_constant=str), dict):
            return json.loads(storable_json(parsed), parse_constant=str)
    return storable(cell.strip())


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
            **dict.fromkeys(headings.FURTHER, texts.optional),
            **dict.fromkeys(("debt_id", "ticket_id"), texts.reference),
            **dict.fromkeys(("is_related", "is_disputed"), _tick),
            "title": _title,
            "metadata": _metadata,
            "date_of_birth": partial(_birthday, order=date_order),
            "interest_until": lambda cell: _iso(dates.day(cell, date_order)),
        }

    def __call__(self, record: Record) -> Inquiry | Refusal:
        values: dict[str, Any] = {}
        faults: list[str] = []
        ignored: list[str] = []
        for field, cell in record.cells.items():
            try:
                values[field] = self._parsers[field](cell)
            except BadCell as fault:
                (ignored if field in headings.FURTHER else faults).append(f"{field} {fault}")
        if faults := faults or self._complete(values, record):
            return Refusal(row=record.row, reason=" ".join(faults))
        more = {
            field: one for field in headings.FURTHER if (one := values.pop(field, None)) not in (None, "")
        }
        if not (more or ignored):
            return Inquiry(**values)
        return ListedInquiry(
            **values, more=more, faults=[Refusal(row=record.row, reason=one) for one in ignored]
        )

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
