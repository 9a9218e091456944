"""Who did what, when, to which object. It holds ids, and never a word of a letter or a client's name."""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Annotated

import sqlalchemy as sa
from pydantic import BaseModel, Field

from app.api.accounts.changes import Change
from app.api.accounts.tables import api_tokens, users
from app.api.accounts.tables import audit_entries as entries
from app.api.accounts.users import folded
from app.api.paging import PAGE_SIZE, Page
from app.db import storable

_LONGEST_ID = 200
_ON_NUMBERED_THINGS = ("correct_booking", "undo_booking", "remove_fact")

Cursor = Annotated[int | None, Field(ge=0, lt=2**63)]


class Entry(BaseModel):
    id: int
    at: datetime
    who: str
    action: str
    object_id: str | None
    status: int | None = Field(description="Of the API's answer. Null for a command or a sign-in.")
    object_name: str | None = Field(description="If the object is a user or a token.")
    changes: list[Change]


def record(
    tx: sa.Connection, who: str, action: str, object_id: object = None, changes: Iterable[Change] = ()
) -> int:
    """Any action may be recorded, a read as well as a change. Returns the entry's id."""
    about = None if object_id is None else storable(str(object_id))[:_LONGEST_ID]
    new = entries.insert().values(who=who, action=action, object_id=about, changes=_as_json(changes))
    entry_id: int = tx.execute(new.returning(entries.c.id)).scalar_one()
    return entry_id


def conclude(
    tx: sa.Connection, entry_id: int, status: int, made: str | None, changes: Iterable[Change]
) -> None:
    """Add how a call ended, the id of what it made, and what it changed."""
    about = sa.func.coalesce(entries.c.object_id, made)
    this = entries.update().where(entries.c.id == entry_id)
    tx.execute(this.values(status=status, object_id=about, changes=_as_json(changes)))


def newest(
    tx: sa.Connection,
    *,
    who: str | None = None,
    object_id: str | None = None,
    limit: int = PAGE_SIZE,
    cursor: int | None = None,
) -> Page[Entry]:
    user_names, token_names = _names_by_id(tx, users), _names_by_id(tx, api_tokens)
    names = user_names | token_names
    query = entries.select().order_by(entries.c.id.desc()).limit(limit + 1)
    if who:
        is_a_token = folded(who) in set(token_names.values()) - set(user_names.values())
        query = query.where(
            _is_one_of(entries.c.who, [f"token:{folded(who)}" if is_a_token else folded(who)])
        )
    if object_id:
        named = [one for one, name in names.items() if name == folded(object_id)]
        query = query.where(_is_one_of(entries.c.object_id, [object_id, *named]))
    if cursor is not None:
        query = query.where(entries.c.id < cursor)
    found = [Entry(**row, object_name=names.get(row["object_id"])) for row in tx.execute(query).mappings()]
    return Page[Entry].of(found, limit, lambda entry: entry.id)


def about_a_client(client: str, inquiry_ids: Collection[str]) -> sa.ColumnElement[bool]:
    """By the action too, since a reference of 17 is not booking 17."""
    return entries.c.object_id.in_([client, *inquiry_ids]) & entries.c.action.not_in(_ON_NUMBERED_THINGS)


def unname(tx: sa.Connection, client: str, inquiry_ids: Collection[str]) -> None:
    """Who opened and who erased the file stays on record, under a code. What they changed in it does not."""
    about_them = entries.update().where(about_a_client(client, inquiry_ids))
    tx.execute(about_them.values(object_id=_code(client), changes=_as_json(())))


def unname_a_repeat(tx: sa.Connection, entry_id: int, client: str) -> None:
    """A second request to erase someone must not bring their reference back."""
    earlier = entries.alias()
    was_erased = sa.exists().where(earlier.c.object_id == _code(client))
    tx.execute(entries.update().where(entries.c.id == entry_id, was_erased).values(object_id=_code(client)))


def _code(client: str) -> sa.ColumnElement[str]:
    digest = sa.func.encode(sa.func.fingerprint(f"client:{storable(client)}"), "hex")
    return "erased:" + sa.func.left(digest, 16, type_=sa.Text)


def _names_by_id(tx: sa.Connection, table: sa.Table) -> dict[str, str]:
    """Neither a user nor a token is ever renamed or deleted, so this serves the oldest entry too."""
    return {str(row.id): row.name for row in tx.execute(sa.select(table.c.id, table.c.name))}


def _is_one_of(column: sa.Column[str], typed: Iterable[str]) -> sa.ColumnElement[bool]:
    return sa.func.lower(column).in_([sa.func.lower(one) for one in typed])


def _as_json(changes: Iterable[Change]) -> list[dict[str, object]]:
    return [change.model_dump(exclude_none=True) for change in changes]
