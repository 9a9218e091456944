"""Check the figures that a person gives, at the review desk or in a client's file."""

from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from typing import TypeVar

from app.errors import BadInput
from app.ledger.bookings import Booking
from app.reading.model import SETTLEMENTS, Claim, Inquiry, Kind
from app.reading.text.currencies import is_currency

_EARLIEST, _FURTHEST_AHEAD = date(1980, 1, 1), timedelta(days=92)
_SIGNS = {"principal": 1, "interest": 1, "costs": 1, "payments": -1}

Figures = TypeVar("Figures", Claim, Booking)


def completed(kind: Kind, claim: Claim, inquiry: Inquiry, *, at: str = "") -> Claim:
    """The claim as it is booked. `at` goes before a field's name in an error."""
    claim = claim.model_copy(update={"iban": _valid_iban(claim.iban, at) if claim.iban else None})
    # The latest date wins, so a mistyped year would freeze the balance.
    if claim.as_of and not _EARLIEST <= claim.as_of <= datetime.now(UTC).date() + _FURTHEST_AHEAD:
        raise BadInput(f"{at}as_of: it is before 1980 or over three months ahead. Check the year.")
    if kind in SETTLEMENTS:
        return claim.model_copy(update={"total": None, "currency": None})
    if kind is Kind.NO_CLAIM and claim.total:
        raise BadInput(f"{at}total: with no_claim nothing is owed. Give 0.00, or choose claim_statement.")
    total = Decimal("0.00") if kind is Kind.NO_CLAIM else claim.total
    if total is None or total < 0:
        raise BadInput(f"{at}total: give the whole balance now owed, 0.00 or more.")
    currency = valid_currency(claim.currency or inquiry.currency, at)
    return claim.model_copy(update={"total": total, "currency": currency})


def valid_currency(written: str, at: str = "") -> str:
    if not is_currency(written.upper()):
        raise BadInput(f"{at}currency: give its three letters, such as EUR.")
    return written.upper()


def _valid_iban(written: str, at: str) -> str:
    from schwifty import IBAN  # its tables of banks are too large to load for nothing

    try:
        return str(IBAN(written))
    except ValueError:
        raise BadInput(f"{at}iban: it fails its check digits. Correct it, or leave it out.") from None


def without_stale_parts(corrected: Figures, stated: Claim | Booking) -> Figures:
    """A person has put another total in the creditor's place. The old parts stay only if they make it up."""
    if corrected.total == stated.total:
        return corrected
    parts = {name: vars(corrected)[name] for name in _SIGNS if vars(corrected)[name] is not None}
    quoted = {one.field for one in stated.evidence}
    stale: set[str] = {name for name in parts.keys() & quoted if parts[name] == vars(stated)[name]}
    if sum(_SIGNS[name] * amount for name, amount in parts.items()) == corrected.total:
        stale = set()
    evidence = [
        one for one in corrected.evidence if not (one.field in {"total", *stale} and one in stated.evidence)
    ]
    return corrected.model_copy(update=dict.fromkeys(stale) | {"evidence": evidence})
