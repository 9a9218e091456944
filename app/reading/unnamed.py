"""Find the total in a letter that does not call it one: by arithmetic, or by elimination."""

from collections.abc import Sequence
from decimal import Decimal

from app.reading import arithmetic
from app.reading.figures import Figure
from app.reading.labels import DEBT, PARTS, UNNAMED
from app.reading.passages import Passage
from app.reading.senses import Cue, Grammar, Role

# A balance within these shares of the office's last known amount surprises nobody.
_LEAST, _MOST = Decimal("0.6"), Decimal("1.6")
_MAY_BE_OWED = (*UNNAMED, *PARTS, Role.ITEM, Role.ARREARS, Role.DEMAND, Role.SUBTOTAL)


def name_results(figures: Sequence[Figure], passages: Sequence[Passage]) -> None:
    """ "That makes 500" is the total if every balance named before it goes into that sum."""
    for index, result in enumerate(figures):
        if result.role is not Role.RESULT or result.follows(Grammar.INCLUDED):
            continue
        before = [one for one in figures[:index] if one.passage.source == result.passage.source]
        debts = [one for one in before if one.role in DEBT and one.value != result.value]
        if arithmetic.follows_from(result, debts, before):
            sums_arrears = Role.ARREARS in result.passage.senses and _is_loan(passages)
            result.role = Role.ARREARS if sums_arrears else Role.TOTAL


def stand_ins(figures: Sequence[Figure], passages: Sequence[Passage], hint: Decimal | None) -> list[Figure]:
    """With no balance named, the debt may be arrears outside a loan, a sum of parts, or all that is left."""
    arrears = [figure for figure in figures if figure.role is Role.ARREARS and not _is_loan(passages)]
    demands = [one for one in figures if one.role is Role.DEMAND and arithmetic.adds_up(one, figures)]
    return (
        [figure for figure in arrears if figure.is_sum] + demands
        or arrears
        or _sums_of_parts(figures)
        or ([] if any(Cue.SETTLED in one.senses for one in passages) else _last_one_standing(figures, hint))
    )


def _is_loan(passages: Sequence[Passage]) -> bool:
    return any(Grammar.LOAN in passage.senses for passage in passages)


def _sums_of_parts(figures: Sequence[Figure]) -> list[Figure]:
    """Amounts with no name of their own that the principal and the other parts add up to."""
    parts = [figure for figure in figures if figure.role in (*PARTS, Role.PAYMENT)]
    if len(parts) < 2 or not any(part.role is Role.PRINCIPAL for part in parts):
        return []
    return [one for one in figures if one.role in UNNAMED and one.value == sum(part.signed for part in parts)]


def _last_one_standing(figures: Sequence[Figure], hint: Decimal | None) -> list[Figure]:
    """The answer to "what is owed?", where the words rule out every other amount and something speaks for it.

    The office's amount only says whether a figure is likely. The same amount may be our own, repeated.
    """
    left = [one for one in figures if one.role in _MAY_BE_OWED and not one.follows(Grammar.INCLUDED)]
    if len({figure.value for figure in left}) != 1 or left[-1].role not in UNNAMED:
        return []
    answer = left[-1]
    if answer.value == hint:
        return [answer] if Grammar.UNCHANGED in answer.passage.senses or answer.role is Role.RESULT else []
    is_likely = hint is not None and hint * _LEAST <= answer.value <= hint * _MOST
    is_alone = not any(figure.role in (Role.INSTALMENT, Role.OFFER) for figure in figures)
    is_plain = answer.role is Role.RESULT and is_alone
    return [answer] if is_plain or is_likely else []
