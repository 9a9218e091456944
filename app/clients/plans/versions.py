"""A client's plans. The newest follows the debts until it is offered, and a later change is a new one."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta

import sqlalchemy as sa

from app.clients import other_clients
from app.clients.model import Debt, File
from app.clients.plans import shares
from app.clients.plans.model import Figures, Plan, Terms
from app.clients.plans.shares import Unsettled
from app.errors import BadInput, NotFound
from app.ledger.figures import valid_currency
from app.ledger.letter_tables import plans
from app.ledger.tables import inquiries


def stored(tx: sa.Connection, client: str) -> list[Plan]:
    """The newest first. One that is not frozen has no figures yet."""
    rows = tx.execute(plans.select().where(plans.c.client == client).order_by(plans.c.made_at)).mappings()
    found = [
        Plan(**{**row, **row["terms"], **(row["figures"] or {})}, version=at)
        for at, row in enumerate(rows, 1)
    ]
    return found[::-1]


def beside(plan: Plan, debts: Sequence[Debt]) -> Plan:
    """The newest plan, in view of the debts as they now stand."""
    try:
        now = shares.work_out(plan, debts)
    except Unsettled as obstacle:
        return plan.model_copy(
            update={"is_outdated": True} if plan.frozen_at else {"obstacle": str(obstacle)}
        )
    return plan.model_copy(
        update={"is_outdated": _claims(now) != _claims(plan)} if plan.frozen_at else dict(now)
    )


def put(tx: sa.Connection, file: File, terms: Terms, by: str) -> Plan:
    """Call it with the client locked. The same terms on the same debts make no new version."""
    terms = terms.model_copy(update={"currency": valid_currency(terms.currency) if terms.currency else None})
    if terms.starts_on and terms.starts_on < (datetime.now(UTC) - timedelta(hours=12)).date():
        raise BadInput("starts_on: this day has passed. Give the day of the first payment.")
    figures = shares.work_out(terms, file.debts)
    other_clients.refuse(
        tx, file.client, terms.circumstances, "\n".join(debt.creditor_name for debt in file.debts)
    )
    tx.execute(plans.delete().where(plans.c.client == file.client, plans.c.frozen_at.is_(None)))
    offered = file.offered_plan
    if not (offered and _gist(offered, offered) == _gist(terms, figures)):
        tx.execute(plans.insert().values(client=file.client, terms=terms.model_dump(mode="json"), made_by=by))
    return beside(stored(tx, file.client)[0], file.debts)


def discard(tx: sa.Connection, client: str) -> None:
    if not tx.execute(plans.delete().where(plans.c.client == client, plans.c.frozen_at.is_(None))).rowcount:
        raise NotFound("No plan waits to be offered. One that has gone out stays; make a new version.")


def freeze(tx: sa.Connection, client: str, plan: Plan, today: date) -> bool:
    """False if it is frozen already."""
    figures = plan.model_dump(mode="json", include=set(Figures.model_fields))
    unfrozen = plans.update().where(plans.c.id == plan.id, plans.c.frozen_at.is_(None))
    if not tx.execute(unfrozen.values(figures=figures, frozen_at=sa.func.now(), offered_on=today)).rowcount:
        return False
    earlier = inquiries.update().where(inquiries.c.client == client, inquiries.c.offer.is_not(None))
    tx.execute(earlier.values(offer=inquiries.c.offer.concat({"is_superseded": True})))
    return True


def _claims(figures: Figures) -> object:
    return {(one.debt_id, one.claim) for one in figures.shares}


def _gist(terms: Terms, figures: Figures) -> object:
    return terms.model_dump(include=set(Terms.model_fields) - {"currency"}), _claims(figures)
