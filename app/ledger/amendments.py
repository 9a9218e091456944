"""A person's changes to an inquiry. No import overwrites a field that a person has set."""

from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from enum import StrEnum
from typing import Any

import sqlalchemy as sa
from pydantic import BaseModel

from app.db.pipelines import Statement
from app.ledger import inquiries, tables
from app.ledger.bookings import MAY_BE_ONE_DEBT
from app.ledger.tables import amendments
from app.reading.matching.keys import organisation
from app.reading.model import Inquiry

_HANDOVERS = Statement(
    sa.text(f"""
        SELECT alike.creditor_email, before ->> 'creditor_email' AS former_email
        FROM inquiries AS asked JOIN inquiries AS alike USING (client)
            JOIN amendments ON inquiry_id = alike.id
        WHERE asked.id = ANY(:ids) AND what = 'handed_over' AND ({MAY_BE_ONE_DEBT})
    """)
)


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


def handovers(tx: sa.Connection, inquiry_ids: Collection[str]) -> Iterable[Mapping[str, Any]]:
    """Of these inquiries' debts, for a pipeline."""
    return _HANDOVERS.send(tx, ids=list(inquiry_ids))


def has_handed_over(sender: str, sales: Iterable[Mapping[str, Any]]) -> bool:
    party = organisation(sender)
    return any(
        "" != party == organisation(sale["former_email"] or "") != organisation(sale["creditor_email"])
        for sale in sales
    )
