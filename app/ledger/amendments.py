"""A person's changes to an inquiry. No import overwrites a field that a person has set."""

from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from enum import StrEnum
from typing import Any

import sqlalchemy as sa
from pydantic import BaseModel

from app.db.pipelines import Statement
from app.ledger import inquiries, tables
from app.ledger.tables import amendments
from app.reading.matching.keys import compact, organisation
from app.reading.model import Inquiry

_HANDOVERS_OF_THEIR_CLIENTS = Statement(
    sa.text("""
    SELECT asked.id AS asked, sold.id, sold.creditor_email, sold.creditor_reference, before
    FROM inquiries AS asked JOIN inquiries AS sold USING (client) JOIN amendments ON inquiry_id = sold.id
    WHERE asked.id = ANY(:ids) AND what = 'handed_over'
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
    """Of any debt of these inquiries' clients."""
    return _HANDOVERS_OF_THEIR_CLIENTS.send(tx, ids=list(inquiry_ids))


def has_handed_over(sender: str, letters: Mapping[str, Inquiry], sales: Iterable[Mapping[str, Any]]) -> bool:
    """Whether the sender no longer holds a debt that one of these letters may be about."""
    party = organisation(sender)
    for sold in sales if party else ():
        before = sold["before"]
        if organisation(before["creditor_email"] or "") == party != organisation(sold["creditor_email"]):
            account = compact(before.get("creditor_reference") or sold["creditor_reference"])
            asked = compact(letters[sold["asked"]].creditor_reference)
            if sold["id"] == sold["asked"] or asked in ("", account) or asked.isalpha():
                return True
    return False
