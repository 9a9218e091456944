"""The command for a client's plan."""

from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.clients import Reference
from app.cli.common import (
    AsJson,
    filled_in,
    given,
    operator,
    out,
    plain,
    print_json,
    print_table,
    transaction,
)
from app.cli.debts import Amount, Day, changing
from app.errors import BadInput, NotFound

if TYPE_CHECKING:
    from app.clients.plans.model import Plan


def plan(
    reference: Reference,
    lump_sum: Amount = None,
    monthly: Amount = None,
    flexible: Annotated[bool, typer.Option("--flexible", help="Fix only the shares.")] = False,
    months: int | None = None,
    currency: Annotated[str | None, typer.Option(help="If the debts have several.")] = None,
    starts_on: Day = None,
    circumstances: Annotated[
        str | None, typer.Option(help="What the offer says of family and income.")
    ] = None,
    discard: Annotated[
        bool, typer.Option("--discard", help="Drop a version that has not been offered.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Work out each creditor's share. With no terms, show the plan that there is."""
    from app.clients import file
    from app.clients.plans import versions
    from app.clients.plans.model import NewTerms

    types = given(lump_sum=lump_sum, monthly=monthly, flexible=flexible or None)
    more = given(months=months, currency=currency, starts_on=starts_on, circumstances=circumstances)
    if len(types) + discard > 1 or (more and not types):
        raise BadInput("Give one of --lump-sum, --monthly, --flexible and --discard.")
    if discard:
        with changing("discard_plan", reference) as (tx, _):
            versions.discard(tx, file.locked(tx, reference).client)
        out.print("Discarded.")
        return
    found: Plan | None
    if types:
        terms = filled_in(NewTerms, given(type=next(iter(types)), amount=lump_sum or monthly) | more)
        with changing("set_plan", reference) as (tx, _):
            found = versions.put(tx, file.locked(tx, reference), terms, operator())
    else:
        with transaction() as tx:
            found = file.open_as(tx, reference, operator(), "open_plan").plan
    if found is None:
        raise NotFound("This client has no plan yet. Give --lump-sum, --monthly or --flexible.")
    (print_json if as_json else _show)(found)


def _show(plan: "Plan") -> None:
    state = f"offered on {plan.offered_on}" if plan.offered_on else "not offered yet"
    term = f" over {plan.months} months" if plan.months else ""
    out.print(f"Version {plan.version}, {state}: {plan.type.replace('_', ' ')}{term}. {plan.currency or ''}")
    if plan.obstacle:
        out.print(plain(plan.obstacle))
        return
    rows = [
        (
            at,
            one.creditor_name + " (estimate)" * one.is_estimate,
            one.claim,
            one.percent,
            one.amount,
            one.total,
            one.quota,
        )
        for at, one in enumerate(plan.shares, 1)
    ]
    whole = ("", "Sum", plan.total_debt, "100.00", plan.amount, plan.total_offered, plan.quota)
    print_table(["", "Creditor", "Claim", "Share %", "Payment", "In all", "Quota %"], [*rows, whole])
    warnings = {
        "The debts have changed since it was offered.": plan.is_outdated,
        "It offers more than is owed.": plan.exceeds_the_debt,
        "Debts in another currency are left out.": plan.left_out,
    }
    for warning in filter(warnings.get, warnings):
        out.print(warning)
