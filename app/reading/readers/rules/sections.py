"""Share out the passages and figures of a mail that answers for several accounts."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from app.reading.matching import keys
from app.reading.model import Inquiry
from app.reading.readers.rules.figures import Figure
from app.reading.readers.rules.labels import DEBT, UNNAMED
from app.reading.text.letter import SUBJECT
from app.reading.text.passages import Passage
from app.reading.text.tokens import AMOUNT, tokenise
from app.reading.text.words import fold
from app.reading.vocabulary.senses import Role

_BETWEEN_CLAUSES = re.compile(r"[,;] | (?:and|und|sowie|while|whereas|but|während) ")
_MAY_BE_A_BALANCE = (*DEBT, *UNNAMED, Role.ARREARS, Role.ITEM, Role.PRINCIPAL, Role.SUBTOTAL, Role.DEMAND)
_MOST_SUMS, _LAST_FEW = 1000, 4


@dataclass(eq=False)
class Section:
    """What a mail says about one inquiry."""

    inquiry: Inquiry | None
    passages: list[Passage] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)
    shared: list[Passage] = field(default_factory=list)  # With amounts, and perhaps about other accounts too.


_Namer = Callable[[str], list[Section]]


def split(
    inquiries: Sequence[Inquiry], passages: Sequence[Passage], figures: Sequence[Figure]
) -> list[Section]:
    """A passage belongs to the account that was last named alone in its document.

    Words that belong to none, such as "both have been sold", hold for all.
    """
    if len(inquiries) < 2:
        return [Section(next(iter(inquiries), None), list(passages), list(figures))]
    sections = [Section(inquiry) for inquiry in inquiries]
    named_in = _namer(sections, inquiries)
    current, document = None, SUBJECT
    for passage in passages:
        named, own = named_in(passage.text), [figure for figure in figures if figure.passage is passage]
        if named or passage.document != document:
            current, document = named[0] if len(named) == 1 else None, passage.document
        if current:
            current.passages.append(passage)
            current.figures += own
        elif not own:
            for section in sections:
                section.passages.append(passage)
        else:
            for section in named or sections:
                section.shared.append(passage)
            for section, figure in _by_clause(passage, own, named_in):
                section.figures.append(figure)
                if passage not in section.passages:
                    section.passages.append(passage)
    _drop_grand_total(sections)
    return sections


def _namer(sections: Sequence[Section], inquiries: Sequence[Inquiry]) -> _Namer:
    """An account is named by its reference or, if no other here is the same client's, by its client."""
    clients = [inquiry.client_name for inquiry in inquiries]

    def named_in(text: str) -> list[Section]:
        folded = fold(text)
        references, tails = keys.references_in(folded), keys.masked_tails(folded)
        pairs = set(keys.neighbours(keys.name_words(folded)))

        def is_named(inquiry: Inquiry) -> bool:
            reference, names = inquiry.creditor_reference, keys.name_in_order(inquiry.client_name)
            if keys.tail(reference) in tails or keys.reference_forms(reference) & references:
                return True
            is_only_one = clients.count(inquiry.client_name) == 1 and len(names) > 1
            return is_only_one and not pairs.isdisjoint({(names[0], names[-1]), (names[-1], names[0])})

        return [section for section, inquiry in zip(sections, inquiries, strict=True) if is_named(inquiry)]

    return named_in


def _by_clause(
    passage: Passage, figures: Sequence[Figure], named_in: _Namer
) -> Iterator[tuple[Section, Figure]]:
    """For "500 is owed on account A and 200 on account B", where each clause has one of each."""
    clauses = _BETWEEN_CLAUSES.split(passage.text)
    counts = [sum(token.word == AMOUNT for token in tokenise(clause)) for clause in clauses]
    owners = [named_in(clause) for clause, count in zip(clauses, counts, strict=True) if count]
    if len(owners) != len(figures) or any(len(named) > 1 for named in owners):
        return
    for named, figure in zip(owners, figures, strict=True):
        if named:
            if figure.role in UNNAMED and figures[0].role in DEBT:
                figure.role = figures[0].role
            yield named[0], figure


def _drop_grand_total(sections: Sequence[Section]) -> None:
    """The sum over all accounts stands after the last of them, and is no part of it."""
    for section in sections:
        owed = [figure for figure in section.figures if figure.role in _MAY_BE_A_BALANCE]
        others = [other for other in sections if other is not section]
        for last in owed[1:][-_LAST_FEW:]:
            earlier = owed[: owed.index(last)]
            is_new = last.role is not Role.ITEM and last.value not in {figure.value for figure in earlier}
            if is_new and (last.value in _sums(earlier, others) or _closes_a_list(last, section, others)):
                section.figures = [figure for figure in section.figures if figure.passage is not last.passage]


def _sums(own: Sequence[Figure], others: Sequence[Section]) -> set[Decimal]:
    """All that one amount of each account may come to."""
    sums = {figure.value for figure in own}
    for other in others:
        values = {figure.value for figure in other.figures if figure.role in _MAY_BE_A_BALANCE}
        if len(sums) < _MOST_SUMS:
            sums = {so_far + value for so_far in sums for value in values or {Decimal(0)}}
    return sums


def _closes_a_list(last: Figure, section: Section, others: Sequence[Section]) -> bool:
    """Whether it sums a table that has one row for each account, of which some may be unknown to us."""
    first = section.figures[0].passage
    is_listed = any(one.role in (*DEBT, Role.ARREARS) and one.passage is first for one in section.figures)
    rows = [{one.passage for one in other.figures if one.table == last.table} for other in others]
    has_one_row_each = last.table is not None and any(len(own) == 1 for own in rows)
    return last.is_sum and is_listed and has_one_row_each and last.passage is not first
