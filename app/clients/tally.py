"""How the creditors stand on a client's offer. Each has one head, however many debts or agents it has."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from decimal import Decimal

from app.clients.model import Answer, Count, Debt, Forecast, Tally, Vote


def count(debts: Sequence[Debt]) -> Tally | None:
    if not any(debt.is_offered or debt.answer is not Answer.SILENT for debt in debts):
        return None
    owed = [debt for debt in debts if debt.is_owed]
    by_creditor = defaultdict(list)
    for debt in owed:
        by_creditor[debt.creditor_key].append(debt)
    votes = [_vote(own) for own in by_creditor.values()]
    counts = {answer: _together([vote for vote in votes if vote.answer is answer]) for answer in Answer}
    whole, accepted = _together(votes), counts[Answer.ACCEPTED]
    consenting = _together([vote for vote in votes if vote.answer in (Answer.ACCEPTED, Answer.SILENT)])
    objecting = _together([vote for vote in votes if vote.answer in (Answer.DECLINED, Answer.COUNTERED)])
    return Tally(
        creditors=votes,
        counts=counts,
        whole=whole,
        is_agreed=0 < accepted.heads == whole.heads,
        majority_by_heads=2 * accepted.heads > whole.heads,
        majority_by_sums=_has_most_by_sums(accepted, whole, owed),
        estimated=sum(debt.total is None and debt.estimate is not None for debt in owed),
        in_court=Forecast(
            consenting=consenting,
            objecting=objecting,
            is_unopposed=not objecting.heads,
            majority_by_heads=2 * consenting.heads > whole.heads,
            majority_by_sums=_has_most_by_sums(consenting, whole, owed),
        ),
    )


def _has_most_by_sums(part: Count, whole: Count, owed: Sequence[Debt]) -> bool | None:
    # Where the currencies agree, the answer holds at any rate of exchange.
    verdicts = {2 * part.sums.get(currency, 0) > total for currency, total in whole.sums.items()}
    return verdicts.pop() if len(verdicts) == 1 and all(debt.weight is not None for debt in owed) else None


def _vote(debts: Sequence[Debt]) -> Vote:
    answers = {debt.answer for debt in debts}
    return Vote(
        creditor_name=debts[0].creditor_name,
        representatives=sorted({debt.representative for debt in debts} - {""}),
        answer=next(answer for answer in Answer if answer in answers),
        is_offered=all(debt.is_offered or debt.answer is not Answer.SILENT for debt in debts),
        heads=1,
        sums=_by_currency((debt.currency, debt.weight) for debt in debts),
    )


def _together(votes: Sequence[Vote]) -> Count:
    return Count(heads=len(votes), sums=_by_currency(one for vote in votes for one in vote.sums.items()))


def _by_currency(amounts: Iterable[tuple[str, Decimal | None]]) -> dict[str, Decimal]:
    sums: dict[str, Decimal] = defaultdict(Decimal)
    for currency, amount in amounts:
        if amount:
            sums[currency] += amount
    return dict(sorted(sums.items()))
