"""Share out the passages of a mail that answers for several accounts."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from app.reading import keys
from app.reading.figures import Figure
from app.reading.labels import DEBT
from app.reading.model import Inquiry
from app.reading.passages import Passage
from app.reading.words import fold


@dataclass
class Section:
    """What a mail says about one inquiry."""

    inquiry: Inquiry | None
    passages: list[Passage] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)


def split(
    inquiries: Sequence[Inquiry], passages: Sequence[Passage], figures: Sequence[Figure]
) -> list[Section]:
    """A passage belongs to the account that was last named alone in its document."""
    sections = [Section(inquiry) for inquiry in inquiries]
    current, source = None, ""
    for passage in passages:
        named = [section for section in sections if section.inquiry and names(passage, section.inquiry)]
        if named or passage.source != source:
            current, source = named[0] if len(named) == 1 else None, passage.source
        if current:
            current.passages.append(passage)
            current.figures += [figure for figure in figures if figure.passage is passage]
    _drop_grand_total(sections)
    return sections


def names(passage: Passage, inquiry: Inquiry) -> bool:
    text, reference = fold(passage.text), inquiry.creditor_reference
    return keys.tail(reference) in keys.masked_tails(text) or bool(
        keys.reference_forms(reference) & keys.references_in(text)
    )


def _drop_grand_total(sections: Sequence[Section]) -> None:
    """The sum over all accounts stands after the last of them, and is no part of it."""
    for section in sections:
        debts = [figure for figure in section.figures if figure.role in DEBT]
        sums = {figure.value for figure in debts[:-1]}
        for other in sections:
            if other is not section and len(sums) < 1000:
                values = {figure.value for figure in other.figures if figure.role in DEBT} or {Decimal(0)}
                sums = {so_far + value for so_far in sums for value in values}
        if (
            debts
            and debts[-1].value in sums
            and debts[-1].value not in {figure.value for figure in debts[:-1]}
        ):
            section.figures = [
                figure for figure in section.figures if figure.passage is not debts[-1].passage
            ]
