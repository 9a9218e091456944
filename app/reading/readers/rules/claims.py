"""Fill in a claim from its section, each field with the words it came from."""

from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from app.reading.doubts import Doubt
from app.reading.model import Claim, Kind
from app.reading.readers.rules.figures import Figure, stated_date
from app.reading.readers.rules.scans import Scans
from app.reading.readers.rules.sections import Section
from app.reading.readers.rules.verdict import Verdict
from app.reading.text import ibans
from app.reading.text.passages import Passage
from app.reading.text.tokens import AMOUNT, DOLLAR, currencies_in
from app.reading.vocabulary.senses import Role

_FIELDS = {
    "principal": Role.PRINCIPAL,
    "interest": Role.INTEREST,
    "costs": Role.COSTS,
    "payments": Role.PAYMENT,
}
_DOLLARS = ("USD", "CAD", "AUD", "NZD")


class Context(NamedTuple):
    """What the whole mail gives each of its claims."""

    passages: Sequence[Passage]
    sent: date | None
    scans: Scans


def build(
    section: Section, verdict: Verdict, total: Figure | None, mail: Context
) -> tuple[Claim, list[Doubt]]:
    inquiry, whole_mail = section.inquiry, mail.passages
    claim = Claim(inquiry_id=inquiry.id if inquiry else None)
    expected = inquiry.currency.upper() if inquiry else ""
    doubts = []
    if verdict.passage:
        claim.evidence.append(verdict.passage.evidence("kind"))
    if verdict.kind is Kind.NO_CLAIM and verdict.passage:
        _set(claim, "total", Decimal("0.00"), verdict.passage)
        claim.currency = expected or (_currency(total, whole_mail, expected) if total else None)
    elif verdict.kind is Kind.CLAIM_STATEMENT and total:
        _set(claim, "total", total.value, total.passage)
        claim.currency = _currency(total, whole_mail, expected)
        if claim.currency is None or expected not in ("", claim.currency):
            doubts.append(Doubt.UNCLEAR_CURRENCY)
        _add_parts(claim, total, section.figures)
        _add_date(claim, total, section.passages, mail.sent)
        _add_unnamed_principal(claim, total, section.figures)
        _drop_unsupported_parts(claim, total, section.figures, mail.scans)
    if total and claim.total == total.value and not mail.scans.supports(total, section.figures, total):
        doubts.append(Doubt.UNSURE_SCAN)
    if verdict.kind in (Kind.CLAIM_STATEMENT, Kind.SETTLEMENT_ACCEPTED):
        accounts = ibans.find(section.passages) or ibans.find(whole_mail)
        # In a scan, wrong check digits mean a misread character. The IBAN is then left out.
        if not all(one.is_valid or one.passage.source in mail.scans.sources for one in accounts):
            doubts.append(Doubt.BAD_IBAN)
        elif len(accounts) == 1 and accounts[0].is_valid:
            _set(claim, "iban", accounts[0].iban, accounts[0].passage)
    return claim, doubts


def _set(claim: Claim, name: str, value: object, passage: Passage) -> None:
    setattr(claim, name, value)
    claim.evidence.append(passage.evidence(name))


def _currency(total: Figure, passages: Sequence[Passage], expected: str) -> str | None:
    named = {total.currency} if total.currency else currencies_in(" ".join(one.text for one in passages))
    named = {(expected if expected in _DOLLARS else "USD") if one == DOLLAR else one for one in named}
    if not named:
        return expected or None
    return named.pop() if len(named) == 1 else None


def _add_parts(claim: Claim, total: Figure, figures: Sequence[Figure]) -> None:
    """A part is given only where the letter states it as one value, in a document that has this total."""
    outdated = {one.passage.source for one in figures if one.role is Role.TOTAL}
    outdated -= {one.passage.source for one in figures if one.value == total.value}
    for name, role in _FIELDS.items():
        stated = [one for one in figures if one.role is role and one.passage.source not in outdated]
        stated = [one for one in stated if one.is_sum] or stated
        rows = [one.passage.source for one in stated if one.table is not None]
        is_possible = role not in (Role.INTEREST, Role.COSTS) or all(
            one.value <= total.value for one in stated
        )
        if len({one.value for one in stated}) == 1 and len(rows) == len(set(rows)) and is_possible:
            _set(claim, name, stated[0].value, stated[0].passage)


def _add_unnamed_principal(claim: Claim, total: Figure, figures: Sequence[Figure]) -> None:
    """An invoice or a premium is the principal if it is all that remains beside interest and costs."""
    extras = (claim.interest or 0) + (claim.costs or 0)
    is_named = any(figure.role is Role.PRINCIPAL for figure in figures)
    rest = next((figure for figure in figures if figure.value == total.value - extras), None)
    if extras and rest and not is_named and rest.role not in (*_FIELDS.values(), Role.SUBTOTAL):
        _set(claim, "principal", rest.value, rest.passage)


def _drop_unsupported_parts(claim: Claim, total: Figure, figures: Sequence[Figure], scans: Scans) -> None:
    for name in _FIELDS:
        part = next((figure for figure in figures if figure.value == getattr(claim, name)), None)
        if part and not scans.supports(part, figures, total):
            setattr(claim, name, None)
            claim.evidence = [evidence for evidence in claim.evidence if evidence.field != name]


def _add_date(claim: Claim, total: Figure, passages: Sequence[Passage], sent: date | None) -> None:
    """The total's own date, or else the only one that its document gives for a balance."""
    dated = {total.as_of: total.passage} if total.as_of else {}
    for passage in () if dated else passages:
        is_heading = passage.source == total.passage.source and AMOUNT not in passage.words
        if is_heading and (day := stated_date(passage)):
            dated[day] = passage
    if len(dated) == 1:
        day, passage = dated.popitem()
        if sent is None or day <= sent:  # A day in the future would outrank every later booking.
            _set(claim, "as_of", day, passage)
