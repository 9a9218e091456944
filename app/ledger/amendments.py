"""A person's changes to an inquiry. No import overwrites a field that a person has set."""

from collections.abc import Collection, Mapping
from datetime import datetime
from enum import StrEnum
from typing import Any

import sqlalchemy as sa
from pydantic import BaseModel

from app.ledger import inquiries, tables
from app.ledger.tables import amendments
from app.reading.keys import organisation
from app.reading.model import Inquiry


class What(StrEnum):
    ADDED = "added"
    AMENDED = "amended"
    HANDED_OVER = "handed_over"


class Amendment(BaseModel):
    inquiry_id: str
    what: What
    before: dict[str, str | None]
    amended_by: str
    amended_at: datetime


def apply(tx: sa.Connection, inquiry: Inquiry, changes: Mapping[str, Any], what: What, by: str) -> Inquiry:
    """Call it with the inquiry locked, unless it is being added."""
    amended = inquiry.model_copy(update=changes)
    inquiries.save(tx, [amended])
    row = tables.inquiries
    entered = row.c.entered + sa.literal(list(changes), sa.ARRAY(sa.Text))
    tx.execute(row.update().where(row.c.id == inquiry.id).values(entered=entered))
    before = {} if what is What.ADDED else inquiry.model_dump(mode="json", include=set(changes))
    tx.execute(amendments.insert().values(inquiry_id=inquiry.id, what=what, before=before, amended_by=by))
    return amended


def of(tx: sa.Connection, inquiry_ids: Collection[str]) -> list[Amendment]:
    """Oldest first."""
    query = amendments.select().where(amendments.c.inquiry_id.in_(inquiry_ids)).order_by(amendments.c.id)
    return [Amendment(**row) for row in tx.execute(query).mappings()]


def has_handed_over(tx: sa.Connection, sender: str, debts: Mapping[str, Inquiry]) -> bool:
    """Whether the sender held one of these claims once, and holds it no longer."""
    party = organisation(sender)
    others = [one.id for one in debts.values() if party and organisation(one.creditor_email) != party]
    return bool(others) and any(
        one.what is What.HANDED_OVER and organisation(one.before["creditor_email"] or "") == party
        for one in of(tx, others)
    )
