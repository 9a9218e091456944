"""Check a total against the parts, payments and other items that a letter lists."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from app.reading.proposal import Term
from app.reading.readers.rules.figures import Figure
from app.reading.readers.rules.labels import DEBT, PARTS, UNNAMED
from app.reading.text.tokens import AMOUNT
from app.reading.vocabulary.phrases import counts
from app.reading.vocabulary.senses import Grammar, Role

ITEMS = (*PARTS, *UNNAMED, Role.ITEM, Role.PAYMENT, Role.ARREARS)
DEMANDS = (Role.INSTALMENT, Role.OFFER)
_COUNT_REACH = 6  # In words.
_MOST_OPTIONAL = 8  # With more to choose from, some choice would add up by chance.

_Terms = tuple[Term, ...]


def adds_up(total: Figure, figures: Sequence[Figure]) -> bool:
    return bool(breakdown(total, figures))


def breakdown(total: Figure, figures: Sequence[Figure]) -> _Terms:
    """A fair reading of the figures, none of the named parts left out, that comes to the total."""
    others = [figure for figure in figures if figure.value and figure is not total]
    rows = [figure for figure in others if total.table is not None and figure.table == total.table]
    above = [row for row in rows if figures.index(row) < figures.index(total)]
    tabled = [figure for figure in others if figure.table is not None]
    earlier = [figure for figure in others if figures.index(figure) < figures.index(total)]
    groups = (above, rows, tabled, others, _distinct(others), earlier)
    return next(
        filter(None, (_terms(total, items, above) for group in groups for items in _readings(group))), ()
    )


def demands(figures: Sequence[Figure]) -> list[Figure]:
    """Instalments and offers, which are no part of a debt. A table's rents may be, where no principal is."""
    has_principal = any(figure.role is Role.PRINCIPAL for figure in figures)
    return [
        one
        for one in figures
        if one.role in DEMANDS and (one.table is None or (has_principal and one.sign > 0))
    ]


def has_breakdown(total: Figure, figures: Sequence[Figure]) -> bool:
    """Whether the letter claims to list all that the total is made of."""
    items = [figure for figure in figures if figure.value and figure.role in ITEMS]
    roles = {figure.role for figure in items}
    if Role.PRINCIPAL in roles and roles & {Role.INTEREST, Role.COSTS}:
        return True
    listed = [
        item
        for item in items
        if Grammar.ITEMISED in item.passage.senses or (total.is_sum and item.passage is total.passage)
    ]
    if len(listed) > 1 or len(_premises(total, figures)) > 1:
        return True
    rows = [item for item in items if total.table is not None and item.table == total.table]
    above = [row for row in rows if figures.index(row) < figures.index(total)]
    return len(above) > 1 and not {row.role for row in above} <= {Role.PAYMENT, Role.ARREARS, Role.UNKNOWN}


def _premises(total: Figure, figures: Sequence[Figure]) -> list[Figure]:
    """The items of the sentence before a "that leaves", or of its own."""
    if total.passage.is_row or not total.follows(Grammar.CONSEQUENCE):
        return []
    before = figures[: figures.index(total)]
    items = [one for one in before if one.passage in (total.passage, before[-1].passage)]
    return items if all(one.role in ITEMS and not one.passage.is_row for one in items) else []


def closes_table(last: Figure, figures: Sequence[Figure]) -> bool:
    """Whether this is a table's last amount, and what the rows above it come to."""
    rows = [one for one in figures if last.table is not None and one.table == last.table]
    rows = [
        one
        for one in rows
        if one.column == last.column or one.column is None or one.passage.words.count(AMOUNT) == 1
    ]
    above = [one for one in rows[:-1] if one.role is not Role.ASIDE]
    if not rows or rows[-1] is not last or len(above) < 2 or all(one.role is Role.PAYMENT for one in above):
        return False
    return _sum(above) == last.value


def counts_twice(total: Figure, figures: Sequence[Figure]) -> bool:
    """Whether it sums a whole column whose last row is already the sum of the others."""
    above = [one for one in figures[: figures.index(total)] if one.table == total.table]
    if total.table is None or len(above) < 3 or above[-1].role not in DEBT:
        return False
    return 0 < total.value == 2 * above[-1].value == 2 * _sum(above[:-1])


def follows_from(result: Figure, needed: Sequence[Figure], figures: Sequence[Figure]) -> bool:
    """Whether the `needed` figures, with any of the others that the letter names, come to the result."""
    usable = (*ITEMS, *DEBT, Role.PAST, Role.QUOTED, Role.ASIDE, Role.INSTALMENT)
    own = [
        one
        for one in figures
        if one.passage.document == result.passage.document and one.value != result.value
    ]
    taken = {figure.value for figure in needed}
    others = [one for one in _distinct(own) if one.role in usable and one.value not in taken]
    if len(others) > _MOST_OPTIONAL:
        return False
    sums = {sum(taken, Decimal(0))}
    for figure in needed[:_MOST_OPTIONAL]:
        sums |= {so_far + step.value - figure.value for so_far in sums for step in _multiples(figure)}
    for figure in others:
        sums |= {so_far + step.value for so_far in sums for step in _steps(figure)}
    return result.value in sums


def _steps(figure: Figure) -> list[Term]:
    """What a figure may add to a sum. One without a name may as well have been paid."""
    return [
        _term(figure),
        *_multiples(figure),
        *([Term(figure.amount, -1)] if figure.role is Role.UNKNOWN else []),
    ]


def _multiples(figure: Figure) -> list[Term]:
    """As in "three months at 650"."""
    near = figure.passage.words[max(figure.position - _COUNT_REACH, 0) : figure.position]
    counted = {int(word) if word.isdecimal() and len(word) < 3 else counts().get(word, 0) for word in near}
    return [Term(figure.amount, figure.sign * count) for count in sorted(counted)[-2:] if count > 1]


def leads_to(earlier: Figure, later: Figure, figures: Sequence[Figure]) -> bool:
    """Whether one balance becomes the other by the entries between them, or by the payments named."""
    between = figures[figures.index(earlier) + 1 : figures.index(later)]
    entries = [figure for figure in between if figure.role in ITEMS]
    payments = _distinct([figure for figure in figures if figure.role is Role.PAYMENT])
    groups = [*_readings(entries), payments, *([payment] for payment in payments)]
    if any(group and earlier.value + _sum(group) == later.value for group in groups):
        return True
    is_outcome = later.passage is earlier.passage and later.passage.says(
        Grammar.ONWARD, earlier.position, later.position
    )
    return is_outcome and follows_from(later, [earlier], figures)


def _readings(figures: Sequence[Figure]) -> Iterator[list[Figure]]:
    """The figures as they stand, and without those that others already contain."""
    yield list(figures)
    summed = {figure.role for figure in figures if figure.is_sum}
    yield [figure for figure in figures if figure.is_sum or figure.role not in summed]
    yield [figure for figure in figures if not figure.is_sum]
    yield [figure for figure in figures if not figure.follows(Grammar.INCLUDED)]
    yield [figure for index, figure in enumerate(figures) if not _sums_neighbours(figures, index)]
    starts = [index for index, figure in enumerate(figures) if figure.role is Role.SUBTOTAL]
    if starts:
        yield list(figures[starts[-1] :])


def _sums_neighbours(figures: Sequence[Figure], index: int) -> bool:
    runs = (
        run
        for n in range(2, 9)
        for run in (figures[max(index - n, 0) : index], figures[index + 1 : index + 1 + n])
    )
    return any(len(run) > 1 and _sum(run) == figures[index].signed for run in runs)


def _terms(total: Figure, figures: Sequence[Figure], above: Sequence[Figure]) -> _Terms:
    required = [figure for figure in figures if _must_count(figure, total)]
    usable = (*ITEMS, *DEBT, Role.PAST, Role.SUBTOTAL)
    others = [f for f in figures if f not in required and f.value != total.value]
    rows = [f for f in others if f.table is not None and (f.table == total.table or f.amount.negative)]
    # An instalment or an offer fills no gap. But where no principal is named, unpaid instalments may be it.
    has_principal = any(figure.role is Role.PRINCIPAL for figure in figures)
    rents = [] if has_principal else [f for f in others if f.role is Role.INSTALMENT]
    rows = [f for f in rows if f.role not in DEMANDS or f.amount.negative or (f in rents and f in above)]
    optional = [f for f in others if f.role in usable or f in rows]
    if (items := [figure for figure in figures if figure.role in ITEMS]) and _sum(items) == total.value:
        return tuple(map(_term, items))
    if len(optional) > _MOST_OPTIONAL or not total.value:
        return ()
    sums = {_sum(required): tuple(map(_term, required))}
    further = [[step._replace(times=step.times - one.sign) for step in _multiples(one)] for one in required]
    for steps in (
        *further[:_MOST_OPTIONAL],
        *map(_multiples, rents[:_MOST_OPTIONAL]),
        *map(_steps, optional),
    ):
        sums = {
            so_far + step.value: (*terms, step) for so_far, terms in sums.items() for step in steps
        } | sums
    return sums.get(total.value, ())


def _term(figure: Figure) -> Term:
    return Term(figure.amount, figure.sign)


def _must_count(figure: Figure, total: Figure) -> bool:
    in_same_table = figure.table is not None and figure.table == total.table
    return figure.role in PARTS or (in_same_table and figure.role in (Role.PAYMENT, Role.ITEM))


def _distinct(figures: Sequence[Figure]) -> list[Figure]:
    return list({(figure.role, figure.value): figure for figure in figures}.values())


def _sum(figures: Sequence[Figure]) -> Decimal:
    return sum((figure.signed for figure in figures), Decimal(0))
