"""Find the total in a letter that does not call it one: by arithmetic, or by elimination."""

from collections.abc import Sequence
from decimal import Decimal

from app.reading.readers.rules import arithmetic
from app.reading.readers.rules.figures import Figure
from app.reading.readers.rules.labels import DEBT, PARTS, UNNAMED
from app.reading.text.passages import Passage
from app.reading.vocabulary.senses import Cue, Grammar, Role

# A balance within these shares of the office's last known amount surprises nobody.
_LEAST, _MOST = Decimal("0.6"), Decimal("1.6")
_MAY_BE_OWED = (*UNNAMED, *PARTS, Role.ITEM, Role.ARREARS, Role.DEMAND, Role.SUBTOTAL)


def name_results(figures: Sequence[Figure], passages: Sequence[Passage]) -> None:
    """ "That makes 500" is the total if every balance named before it goes into that sum."""
    for index, result in enumerate(figures):
        if _may_close_a_table(result, figures) and arithmetic.closes_table(result, figures):
            result.role = Role.TOTAL
        if _is_broken_down(result, figures[index + 1 :]):
            result.role = Role.BALANCE
        if not _may_be_a_result(result, figures[:index]) or result.follows(Grammar.INCLUDED):
            continue
        before = [one for one in figures[:index] if one.passage.document == result.passage.document]
        debts = [one for one in before if one.role in DEBT and one.value != result.value]
        if arithmetic.follows_from(result, debts, before):
            sums_arrears = Role.ARREARS in result.passage.senses and _is_loan(passages)
            result.role = Role.ARREARS if sums_arrears else Role.TOTAL


def _is_broken_down(figure: Figure, later: Sequence[Figure]) -> bool:
    """What "comprises" interest or costs is more than a principal, whatever it is called."""
    passage = figure.passage
    parts = [one for one in later if one.passage is passage]
    return (
        figure.role in (*UNNAMED, Role.PRINCIPAL, Role.ITEM)
        and any(one.role in (Role.INTEREST, Role.COSTS) for one in parts)
        and passage.says(Grammar.ITEMISED, figure.position, parts[0].position)
        and sum(one.signed for one in parts) == figure.value
    )


def _may_close_a_table(figure: Figure, figures: Sequence[Figure]) -> bool:
    """A last row is the total whatever it is called, unless the letter goes on to name one."""
    is_open = figure.role in (*UNNAMED, Role.DEMAND, Role.BALANCE) or (
        figure.role is Role.PAYMENT and not figure.amount.negative
    )
    return is_open and not any(later.role in DEBT for later in figures[figures.index(figure) + 1 :])


def _may_be_a_result(figure: Figure, before: Sequence[Figure]) -> bool:
    """Said to be one, or larger than all before it in a sentence that adds interest or costs."""
    if figure.role is Role.RESULT:
        return True
    own = [one for one in before if one.passage is figure.passage and one.role in (Role.INTEREST, Role.COSTS)]
    return figure.role is Role.UNKNOWN and bool(own) and all(one.value < figure.value for one in before)


def stand_ins(figures: Sequence[Figure], passages: Sequence[Passage], hint: Decimal | None) -> list[Figure]:
    """With no balance named, the debt may be arrears outside a loan, a sum of parts, or all that is left."""
    arrears = [figure for figure in figures if figure.role is Role.ARREARS and not _is_loan(passages)]
    demands = [one for one in figures if one.role is Role.DEMAND and arithmetic.adds_up(one, figures)]
    return (
        [figure for figure in arrears if figure.is_sum] + demands
        or arrears
        or _sums_of_parts(figures)
        or _one_unpaid_bill(figures, passages)
        or ([] if any(Cue.SETTLED in one.senses for one in passages) else _last_one_standing(figures, hint))
    )


def is_likely(amount: Decimal, hint: Decimal | None) -> bool:
    return hint is not None and hint * _LEAST <= amount <= hint * _MOST


def _is_loan(passages: Sequence[Passage]) -> bool:
    return any(Grammar.LOAN in passage.senses for passage in passages)


def _sums_of_parts(figures: Sequence[Figure]) -> list[Figure]:
    """Amounts with no name of their own that the principal and the other parts add up to."""
    parts = [figure for figure in figures if figure.role in (*PARTS, Role.PAYMENT)]
    if len(parts) < 2 or not any(part.role is Role.PRINCIPAL for part in parts):
        return []
    return [one for one in figures if one.role in UNNAMED and one.value == sum(part.signed for part in parts)]


def _one_unpaid_bill(figures: Sequence[Figure], passages: Sequence[Passage]) -> list[Figure]:
    is_unpaid = any(Cue.UNPAID in passage.senses for passage in passages)
    return list(figures) if is_unpaid and [figure.role for figure in figures] == [Role.ITEM] else []


def _last_one_standing(figures: Sequence[Figure], hint: Decimal | None) -> list[Figure]:
    """The answer to "what is owed?", where the words rule out every other amount and something speaks for it.

    The office's amount only says whether a figure is likely. The same amount may be our own, repeated.
    """
    wholes = [one for one in figures if one is figures[0] or not one.follows(Grammar.INCLUDED)]
    left = [one for one in wholes if one.role in _MAY_BE_OWED]
    if not left and len(figures) == 1 and _is_confirmed(figures[0]):
        return list(figures)
    if figures and _is_confirmed(figures[-1]) and arithmetic.follows_from(figures[-1], (), figures):
        return [figures[-1]]
    if len({figure.value for figure in left}) != 1 or left[-1].role not in (*UNNAMED, Role.DEMAND):
        return []
    answer = left[-1]
    if any(one.value > answer.value and one.role in (Role.OFFER, Role.FUTURE) for one in figures):
        return []
    if answer.value == hint:
        return [answer] if Grammar.UNCHANGED in answer.passage.senses or answer.role is Role.RESULT else []
    is_alone = not any(figure.role in (Role.INSTALMENT, Role.OFFER) for figure in figures)
    is_plain = answer.role is Role.RESULT and is_alone
    return [answer] if is_plain or is_likely(answer.value, hint) else []


def _is_confirmed(figure: Figure) -> bool:
    """As in "the amount that you name is still right"."""
    senses = figure.passage.senses
    is_doubted = senses & {Grammar.NEGATION, Grammar.CONTRAST, Grammar.CONDITION, Grammar.DENIAL}
    return (
        figure.role is Role.QUOTED
        and Grammar.UNCHANGED in senses
        and not is_doubted
        and "?" not in figure.passage.words
    )
