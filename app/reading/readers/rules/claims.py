"""Fill in a claim from its section: the parts, the date and the account that go with its total."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal

from app.reading.model import Kind
from app.reading.proposal import Dated, Part, PartName, ProposedClaim, Term
from app.reading.readers.rules import arithmetic
from app.reading.readers.rules.figures import Figure, stated_date
from app.reading.readers.rules.sections import Section
from app.reading.readers.rules.verdict import Verdict
from app.reading.text import ibans
from app.reading.text.letter import Letter
from app.reading.text.passages import Passage
from app.reading.text.tokens import AMOUNT
from app.reading.vocabulary.senses import Role

_ROLES: dict[PartName, Role] = {
    "principal": Role.PRINCIPAL,
    "interest": Role.INTEREST,
    "costs": Role.COSTS,
    "payments": Role.PAYMENT,
}


def build(
    section: Section, verdict: Verdict, total: Figure | None, letter: Letter, seen: Collection[Decimal]
) -> ProposedClaim:
    """`seen` holds the totals that were made out on the page's image."""
    accounts = letter.accounts
    if len(section.passages) < len(letter.sentences):
        accounts = ibans.find(section.passages) or accounts
    claim = ProposedClaim(
        verdict.kind, section.inquiry, verdict.passage, account=accounts[0] if len(accounts) == 1 else None
    )
    if not total or verdict.kind is not (Kind.CLAIM_STATEMENT if total.value else Kind.NO_CLAIM):
        return claim
    parts = dict(_parts(total, section.figures))
    if principal := _unnamed_principal(parts, total, section.figures):
        parts["principal"] = principal
    return replace(
        claim,
        total=total.amount,
        parts=tuple(Part(name, (Term(figure.amount),)) for name, figure in parts.items()),
        breakdown=arithmetic.breakdown(total, section.figures),
        as_of=_date(total, section.passages),
        saw_the_page=total.value in seen,
    )


def _parts(total: Figure, figures: Sequence[Figure]) -> Iterator[tuple[PartName, Figure]]:
    """A part is given only where the letter states it as one value, in a document that has this total."""
    outdated = {one.passage.document for one in figures if one.role is Role.TOTAL}
    outdated -= {one.passage.document for one in figures if one.value == total.value}
    for name, role in _ROLES.items():
        stated = [one for one in figures if one.role is role and one.passage.document not in outdated]
        stated = [one for one in stated if one.is_sum] or stated
        rows = [one.passage.document for one in stated if one.table is not None]
        is_possible = role not in (Role.INTEREST, Role.COSTS) or all(
            one.value <= total.value for one in stated
        )
        if len({one.value for one in stated}) == 1 and len(rows) == len(set(rows)) and is_possible:
            yield name, stated[0]


def _unnamed_principal(
    parts: dict[PartName, Figure], total: Figure, figures: Sequence[Figure]
) -> Figure | None:
    """An invoice or a premium is the principal if it is all that remains beside interest and costs."""
    extras = sum(figure.value for name, figure in parts.items() if name in ("interest", "costs"))
    is_named = any(figure.role is Role.PRINCIPAL for figure in figures)
    rest = next((figure for figure in figures if figure.value == total.value - extras), None)
    is_plain = rest and rest.role not in (*_ROLES.values(), Role.SUBTOTAL)
    return rest if extras and is_plain and not is_named else None


def _date(total: Figure, passages: Sequence[Passage]) -> Dated | None:
    """The total's own date, or else the only one that its document gives for a balance."""
    if total.as_of:
        return Dated(total.as_of, total.passage)
    headings = (one for one in passages if one.document == total.passage.document and AMOUNT not in one.words)
    dated = {day: passage for passage in headings if (day := stated_date(passage))}
    return Dated(*dated.popitem()) if len(dated) == 1 else None
