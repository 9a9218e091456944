"""Stored letters, each with the state that its row, its delivery and its tasks add up to."""

from collections.abc import Collection
from uuid import UUID

import sqlalchemy as sa

from app.api.paging import Page
from app.errors import NotFound
from app.ledger.letter_tables import STATE, letters
from app.ledger.record_tables import clients
from app.ledger.tables import inquiries
from app.letters.model import Letter, Note, State

NO_SUCH_LETTER = (
    "There is no such letter. A draft may have been discarded or drafted anew: load the list again."
)

IS_A_DRAFT = letters.c.released_at.is_(None)

_ITS_OWN = inquiries.c.letter_id == letters.c.id
_LETTERS = sa.select(
    *(column for column in letters.c if column.name in Letter.model_fields),
    clients.c.name.label("client_name"),
    STATE.label("state"),
    letters.c.authority_id.is_not(None).label("has_authority"),
    sa.func.array(sa.select(inquiries.c.id).where(_ITS_OWN).order_by(inquiries.c.id).scalar_subquery()).label(
        "inquiry_ids"
    ),
).join_from(letters, clients)


def find(tx: sa.Connection, *conditions: sa.ColumnElement[bool], limit: int | None = None) -> list[Letter]:
    """In the order in which they were drafted."""
    rows = tx.execute(_LETTERS.where(*conditions).order_by(letters.c.id).limit(limit)).mappings()
    return [Letter(**{**row, "notes": [Note[name] for name in row["notes"]]}) for row in rows]


def of_client(tx: sa.Connection, client: str) -> list[Letter]:
    return find(tx, letters.c.client == client)


def by_id(tx: sa.Connection, ids: Collection[UUID], client: str | None = None) -> list[Letter]:
    """All of them, or none. With `client`, no other's is found."""
    found = find(tx, letters.c.id.in_(ids), letters.c.client == client if client else sa.true())
    if len(found) < len(set(ids)):
        raise NotFound(NO_SUCH_LETTER)
    return found


def get(tx: sa.Connection, letter_id: UUID) -> Letter:
    return by_id(tx, [letter_id])[0]


def is_in(state: State) -> sa.ColumnElement[bool]:
    is_unsent = sa.true() if state in (State.SENT, State.UNDELIVERED) else letters.c.sent_at.is_(None)
    return is_unsent & (state.value == STATE)  # The first has an index.


def page(tx: sa.Connection, state: State | None, limit: int, cursor: UUID | None = None) -> Page[Letter]:
    after = letters.c.id > (cursor or UUID(int=0))
    return Page[Letter].of(
        find(tx, after, is_in(state) if state else sa.true(), limit=limit + 1), limit, lambda one: one.id
    )


def count(tx: sa.Connection, state: State) -> int:
    return tx.execute(sa.select(sa.func.count()).select_from(letters).where(is_in(state))).scalar_one()
