"""Share a plan's payments out among the debts, in proportion and to the cent."""

from collections.abc import Iterable, Sequence
from decimal import ROUND_HALF_UP, Decimal

from app.clients.model import Debt
from app.clients.plans.model import Figures, Share, Terms
from app.errors import Conflict

_CENT = Decimal("0.01")


class Unsettled(Conflict):
    """The file leaves open what a plan must know."""


def work_out(terms: Terms, debts: Sequence[Debt]) -> Figures:
    owed = [debt for debt in debts if debt.is_owed]
    currency = terms.currency or _only_currency(owed)
    covered = [debt for debt in owed if debt.currency in (currency, "")]
    _refuse_what_is_open(covered)
    claims = [debt.weight or Decimal(0) for debt in covered]
    amounts: Sequence[Decimal | None] = divide(terms.amount, claims) if terms.amount else [None] * len(claims)
    payments = terms.months or 1
    shares = [
        Share(
            debt_id=debt.id,
            creditor_name=debt.creditor_name,
            claim=claim,
            is_estimate=debt.total is None,
            percent=percent,
            amount=amount,
            total=None if amount is None else amount * payments,
            quota=None if amount is None else per_cent(amount * payments, claim),
        )
        for debt, claim, percent, amount in zip(
            covered, claims, divide(Decimal(100), claims), amounts, strict=True
        )
    ]
    total_debt, total_offered = sum(claims, Decimal(0)), terms.amount and terms.amount * payments
    return Figures(
        currency=currency,
        total_debt=total_debt,
        total_offered=total_offered,
        quota=total_offered and per_cent(total_offered, total_debt),
        shares=shares,
        left_out=[debt.id for debt in owed if debt.currency not in (currency, "")],
    )


def divide(whole: Decimal, weights: Sequence[Decimal]) -> list[Decimal]:
    """Parts that add up exactly. The cents that are left go to those that rounding down has cost the most."""
    cents, total = int(whole / _CENT), int(sum(weights) / _CENT)
    exact = [divmod(cents * int(weight / _CENT), total) for weight in weights]
    left = cents - sum(part for part, _ in exact)
    rounded_up = sorted(range(len(exact)), key=lambda at: (-exact[at][1], -weights[at]))[:left]
    return [(part + (at in rounded_up)) * _CENT for at, (part, _) in enumerate(exact)]


def per_cent(part: Decimal, whole: Decimal) -> Decimal:
    return (100 * part / whole).quantize(_CENT, ROUND_HALF_UP)


def _only_currency(debts: Sequence[Debt]) -> str:
    currencies = sorted({debt.currency for debt in debts} - {""})
    if len(currencies) > 1:
        raise Unsettled(
            f"The debts are in {' and '.join(currencies)}, and a plan never mixes currencies. "
            "Name the plan's currency, which leaves the other debts out."
        )
    return "".join(currencies)


def _refuse_what_is_open(debts: Sequence[Debt]) -> None:
    if not debts:
        raise Unsettled("Nothing is owed in the plan's currency. Add the client's debts first.")
    if doubled := _names(debt for debt in debts if debt.may_duplicate):
        raise Unsettled(f"A possible duplicate must be settled first. Merge or tell apart: {doubled}.")
    if unknown := _names(debt for debt in debts if (debt.weight or 0) <= 0):
        raise Unsettled(f"A debt has no figure. Enter a total or an estimate for: {unknown}.")


def _names(debts: Iterable[Debt]) -> str:
    return ", ".join(dict.fromkeys(debt.creditor_name or debt.inquiry_id for debt in debts))
