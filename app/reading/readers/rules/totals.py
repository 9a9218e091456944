"""Choose the one figure that is the whole balance now owed, or say why none can be trusted."""

from collections.abc import Sequence
from datetime import date, timedelta
from decimal import Decimal
from typing import NamedTuple

from app.reading.doubts import Doubt
from app.reading.readers.rules import arithmetic, unnamed
from app.reading.readers.rules.figures import Figure
from app.reading.readers.rules.labels import DEBT, PARTS, UNNAMED
from app.reading.text.letter import BODY
from app.reading.text.passages import Passage
from app.reading.text.tokens import AMOUNT
from app.reading.vocabulary.senses import Cue, Grammar, Role

_AHEAD = timedelta(days=3)  # A balance dated later than this after the mail is a forecast.
_MOST_BALANCES = 25  # Each is compared with every other.
_STALE = timedelta(days=21)  # A balance this old gives way to one that the body calls current.


class Total(NamedTuple):
    figure: Figure | None
    doubt: Doubt | None = None


def choose(
    figures: Sequence[Figure], passages: Sequence[Passage], sent: date | None, hint: Decimal | None
) -> Total:
    """Each document is heard by itself first. Then they must agree, or one must be plainly newer.

    `hint` is the office's last known amount.
    """
    unnamed.name_results(figures, passages)
    documents = dict.fromkeys(figure.passage.document for figure in figures)
    by_document = {
        document: [figure for figure in figures if figure.passage.document == document]
        for document in documents
    }
    named = [total for own in by_document.values() if (total := _named_total(own, sent)).figure]
    is_withheld = any(Cue.WITHHELD in passage.senses for passage in passages)
    if not named:
        return Total(None, Doubt.NO_TOTAL) if is_withheld else _implied_total(figures, passages, hint)
    if is_withheld and all(total.figure and total.figure.is_vague for total in named):
        return Total(named[0].figure, Doubt.TOTAL_INCOMPLETE)
    named = [total for total in named if not _is_item_elsewhere(total.figure, named, figures)]
    if doubtful := next((total for total in named if total.doubt), None):
        return doubtful
    standing = _standing([total.figure for total in named if total.figure], figures, sent)
    best = max(standing, key=lambda figure: (figure.role is Role.TOTAL, figure.table is not None))
    if len({figure.value for figure in standing}) > 1:
        return Total(best, Doubt.SEVERAL_TOTALS)
    without_total = set(documents) - {total.figure.passage.document for total in named if total.figure}
    loose = [figure for figure in figures if figure.passage.document in without_total]
    if arithmetic.has_breakdown(best, [*loose, best]) and not arithmetic.adds_up(best, [*loose, best]):
        return Total(best, Doubt.PARTS_DO_NOT_ADD_UP)
    return Total(best)


def _is_item_elsewhere(figure: Figure | None, named: Sequence[Total], figures: Sequence[Figure]) -> bool:
    """Whether the mail calls an amount unpaid that the statement lists as one of its items."""
    wholes = [total.figure for total in named if total.figure and not total.figure.is_vague]
    return (
        figure is not None
        and figure.is_vague
        and any(
            item.value == figure.value < whole.value and item.passage.document == whole.passage.document
            for whole in wholes
            for item in figures
            if item.role in arithmetic.ITEMS
        )
    )


def _named_total(figures: Sequence[Figure], sent: date | None) -> Total:
    debts = [figure for figure in figures if figure.role in DEBT]
    if not debts:
        return Total(None)
    if len(debts) > _MOST_BALANCES:
        return Total(debts[-1], Doubt.SEVERAL_TOTALS)
    standing = _without_shares(_standing(debts, figures, sent))
    totals = [figure for figure in standing if figure.role is Role.TOTAL] or standing
    best = totals[-1]
    if len({figure.value for figure in standing}) > 1:
        # Only a total that the others add up to settles it: they are then its items.
        proven = [
            one for one in totals if any(_contains_the_rest(one, rest, figures) for rest in (standing, debts))
        ]
        proven = proven or [total for total in totals if _outranks_the_rest(total, standing, figures)]
        if len({figure.value for figure in proven}) != 1 or arithmetic.counts_twice(proven[-1], figures):
            return Total(best, Doubt.SEVERAL_TOTALS)
        return Total(proven[-1])
    best = next((figure for figure in reversed(standing) if figure.table is not None), best)
    return Total(best, _fault(best, [figure for figure in debts if figure.value == best.value], figures))


def _without_shares(debts: Sequence[Figure]) -> list[Figure]:
    """In "500, of which 100 is overdue", the second is no rival of the first."""
    return [
        one
        for index, one in enumerate(debts)
        if one.role is Role.TOTAL
        or not (
            one.is_vague
            and one.follows(Grammar.INCLUDED)
            and any(whole.value > one.value for whole in debts[:index])
        )
    ]


def _standing(debts: Sequence[Figure], figures: Sequence[Figure], sent: date | None) -> list[Figure]:
    """The balances that no other has replaced."""
    kept = [old for old in debts if not any(_replaces(new, old, figures, sent) for new in debts)]
    return kept or list(debts)


def _replaces(new: Figure, old: Figure, figures: Sequence[Figure], sent: date | None) -> bool:
    if new.value == old.value:
        return False
    if new.as_of and old.as_of and new.as_of != old.as_of:
        later = max(new.as_of, old.as_of)
        is_forecast = sent is not None and later > sent + _AHEAD
        return (new.as_of == later) != is_forecast
    is_current = new.passage.document == BODY and new.follows(Grammar.NOW) and not new.as_of
    if is_current and sent and old.as_of and old.as_of < sent - _STALE:
        return True
    return arithmetic.leads_to(old, new, figures)


def _contains_the_rest(total: Figure, standing: Sequence[Figure], figures: Sequence[Figure]) -> bool:
    rest = [figure for figure in standing if figure.value != total.value]
    parts = [figure for figure in figures if figure.role in (*PARTS, Role.PAYMENT, Role.ITEM)]
    if all(figure.is_vague for figure in rest) and arithmetic.follows_from(total, rest, figures):
        return total.value > max(figure.value for figure in rest)
    each_once = list({figure.value: figure for figure in rest}.values())
    return any(
        sum(figure.signed for figure in (*debts, *extra)) == total.value
        for debts in (rest, each_once)
        for extra in ((), parts, [part for part in parts if part.passage.words.count(AMOUNT) == 1])
    )


def _outranks_the_rest(total: Figure, standing: Sequence[Figure], figures: Sequence[Figure]) -> bool:
    """A total that adds up is not shaken by a smaller "balance" mentioned in passing."""
    rest = [figure for figure in standing if figure.value != total.value]
    in_passing = all(
        figure.role is Role.BALANCE
        and figure.value < total.value
        and not figure.follows(Grammar.NOW)
        and figure.table is None
        for figure in rest
    )
    no_payment = not any(figure.role is Role.PAYMENT and figure.table is None for figure in figures)
    if arithmetic.has_breakdown(total, figures):
        return in_passing and no_payment and arithmetic.adds_up(total, figures)
    return in_passing and no_payment and total.role is Role.TOTAL and all(figure.is_vague for figure in rest)


def _fault(total: Figure, sightings: Sequence[Figure], figures: Sequence[Figure]) -> Doubt | None:
    if total.value and all(sighting.amount.negative for sighting in sightings):
        return Doubt.CREDIT_BALANCE
    afterwards = figures[max(map(figures.index, sightings)) + 1 :]
    if any(one.role is Role.RESULT and one.value > total.value for one in afterwards):
        return Doubt.SEVERAL_TOTALS
    paid = {one.value for one in figures if one.role is Role.PAYMENT and one.passage is total.passage}
    if any(one.role not in (*PARTS, Role.PAYMENT) and total.value - one.value in paid for one in afterwards):
        return Doubt.SEVERAL_TOTALS  # What is left after the payment has no name that we know.
    if not total.value or any(arithmetic.adds_up(sighting, figures) for sighting in sightings):
        return Doubt.TOTAL_INCOMPLETE if _is_added_to(total, figures) else None
    if arithmetic.has_breakdown(total, figures):
        return Doubt.PARTS_DO_NOT_ADD_UP
    is_named_whole = any(sighting.role is Role.TOTAL for sighting in sightings)
    if (
        _is_qualified(total)
        or _is_added_to(total, figures)
        or (not is_named_whole and _may_be_a_part(total, figures))
    ):
        return Doubt.TOTAL_INCOMPLETE
    return None


def _is_qualified(total: Figure) -> bool:
    around = (hit for hit in total.passage.hits if hit.sense is Cue.NOT_THE_DEBT)
    return any(total.position in (hit.start, hit.end - 1) for hit in around)


def _is_added_to(total: Figure, figures: Sequence[Figure]) -> bool:
    """Whether "plus 50" or "less 50" follows the total's last mention, and is no part of its breakdown."""
    last = max(index for index, figure in enumerate(figures) if figure.value == total.value)
    extra = next((figure for figure in figures[last + 1 :] if figure.role in arithmetic.ITEMS), None)
    if extra is None or not extra.follows(Grammar.DEDUCTED if extra.role is Role.PAYMENT else Grammar.ADDED):
        return False
    return not arithmetic.adds_up(total, figures) or arithmetic.adds_up(total, figures[: last + 1])


def _may_be_a_part(total: Figure, figures: Sequence[Figure]) -> bool:
    passage = total.passage
    added = next(
        (hit for hit in passage.within(total.position, len(passage.words)) if hit.sense is Grammar.ADDED),
        None,
    )
    if added and any(passage.says(part, added.end, len(passage.words)) for part in PARTS):
        return True
    others = [figure for figure in figures if figure.value and figure.value != total.value]
    # Another column of the same row, or the same thing on another day, is not more that is owed.
    others = [
        one for one in others if not ((one.column and one.passage is passage) or (one.as_of and total.as_of))
    ]
    # What was named before "it is now" has gone into it.
    if now := [hit.start for hit in passage.within(0, total.position) if hit.sense is Grammar.NOW]:
        earlier = figures[: figures.index(total)]
        earlier = [one for one in earlier if one.passage is not passage or one.position < now[-1]]
        others = [figure for figure in others if figure not in earlier]
    is_counted = {Grammar.INCLUDED, Role.PAYMENT}
    beside = any(
        f.role in (Role.INTEREST, Role.COSTS) and is_counted.isdisjoint(f.passage.senses) for f in others
    )
    larger = any(f.role in (*UNNAMED, Role.ARREARS, Role.PRINCIPAL) and f.value > total.value for f in others)
    return beside or (larger and not _is_what_is_left(total, figures))


def _is_what_is_left(total: Figure, figures: Sequence[Figure]) -> bool:
    """Whether "that leaves" takes every other amount off the first, whatever they are called."""
    first, *paid, last = (figure.value for figure in figures)
    return total.follows(Grammar.CONSEQUENCE) and total.value == last == first - sum(paid)


def _implied_total(figures: Sequence[Figure], passages: Sequence[Passage], hint: Decimal | None) -> Total:
    stand_ins = unnamed.stand_ins(figures, passages, hint)
    if not stand_ins:
        return Total(None, Doubt.NO_TOTAL)
    if len(stand_ins) > _MOST_BALANCES:
        return Total(stand_ins[-1], Doubt.SEVERAL_TOTALS)
    standing = _standing(stand_ins, figures, None)
    best = standing[-1]
    if len({figure.value for figure in standing}) > 1:
        return Total(best, Doubt.SEVERAL_TOTALS)
    if best.role is Role.ARREARS and any(
        one.value > best.value and one.role in (Role.FUTURE, Role.OFFER) for one in figures
    ):
        return Total(best, Doubt.TOTAL_INCOMPLETE)
    own = [figure for figure in figures if figure is best or figure.value != best.value]
    return Total(best, _fault(best, [best], own))
