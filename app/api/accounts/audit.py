"""Who did what, when, to which object. It holds ids, and never a word of a letter or a client's name."""

from collections.abc import Collection
from datetime import datetime
from typing import Annotated

import sqlalchemy as sa
from pydantic import BaseModel, Field

from app.api.accounts.tables import audit_entries as entries
from app.api.paging import PAGE_SIZE, Page
from app.db import storable

_LONGEST_ID = 200
_ON_NUMBERED_THINGS = ("correct_booking", "undo_booking", "remove_fact")

Cursor = Annotated[int | None, Field(ge=0, lt=2**63)]


class Entry(BaseModel, from_attributes=True):
    id: int
    at: datetime
    who: str
    action: str
    object_id: str | None
    status: int | None = Field(description="Of the API's answer. Null for a command or a sign-in.")


def record(tx: sa.Connection, who: str, action: str, object_id: object = None) -> int:
    """Any action may be recorded, a read as well as a change. Returns the entry's id."""
    about = None if object_id is None else storable(str(object_id))[:_LONGEST_ID]
    new = entries.insert().values(who=who, action=action, object_id=about)
    entry_id: int = tx.execute(new.returning(entries.c.id)).scalar_one()
    return entry_id


def conclude(tx: sa.Connection, entry_id: int, status: int, made: str | None) -> None:
    """Add how a call ended, and the id of what it made."""
    about = sa.func.coalesce(entries.c.object_id, made)
    tx.execute(entries.update().where(entries.c.id == entry_id).values(status=status, object_id=about))


def newest(
    tx: sa.Connection,
    *,
    who: str | None = None,
    object_id: str | None = None,
    limit: int = PAGE_SIZE,
    cursor: int | None = None,
) -> Page[Entry]:
    query = entries.select().order_by(entries.c.id.desc()).limit(limit + 1)
    if who:
        query = query.where(entries.c.who == who)
    if object_id:
        query = query.where(entries.c.object_id == object_id)
    if cursor is not None:
        query = query.where(entries.c.id < cursor)
    found = [Entry.model_validate(row) for row in tx.execute(query)]
    return Page[Entry].of(found, limit, lambda entry: entry.id)


def about_a_client(client: str, inquiry_ids: Collection[str]) -> sa.ColumnElement[bool]:
    """By the action too, since a reference of 17 is not booking 17."""
    return entries.c.object_id.in_([client, *inquiry_ids]) & entries.c.action.not_in(_ON_NUMBERED_THINGS)
