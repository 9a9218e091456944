"""Who the office's clients are, and whose files must be kept."""

from datetime import datetime

import sqlalchemy as sa
from pydantic import BaseModel, Field
from sqlalchemy.dialects.postgresql import insert

from app.api.paging import Page
from app.errors import NotFound
from app.ledger.inquiries import NO_SUCH_INQUIRY, have_words
from app.ledger.tables import holds, inquiries
from app.reading.model import Inquiry


class Client(BaseModel):
    client: str = Field(description="The `client_reference`; without one, `~` and a code for the name.")
    name: str
    inquiries: int
    is_held: bool


class Hold(BaseModel):
    why: str
    held_by: str
    held_at: datetime


class FiledInquiry(Inquiry, frozen=True):
    """An inquiry, with the debt that a person has said it is about."""

    same_debt_as: str | None = None


def page(tx: sa.Connection, words: str, limit: int, cursor: str | None = None) -> Page[Client]:
    query = sa.select(
        inquiries.c.client,
        sa.func.min(inquiries.c.client_name).label("name"),
        sa.func.count().label("inquiries"),
        sa.exists().where(holds.c.client == inquiries.c.client).label("is_held"),
    )
    query = query.where(inquiries.c.client > (cursor or ""), have_words(words, inquiries.c.client_words))
    rows = tx.execute(query.group_by(inquiries.c.client).order_by(inquiries.c.client).limit(limit + 1))
    return Page[Client].of([Client(**row) for row in rows.mappings()], limit, lambda one: one.client)


def letters(tx: sa.Connection, client: str, *, lock: bool = False) -> list[FiledInquiry]:
    """All of the client's inquiries, by id."""
    query = inquiries.select().where(inquiries.c.client == client).order_by(inquiries.c.id)
    rows = tx.execute(query.with_for_update() if lock else query).mappings().all()
    if not rows:
        raise NotFound("There is no client with this reference. Take one from the list of clients.")
    return [FiledInquiry(**row) for row in rows]


def client_of(tx: sa.Connection, inquiry_id: str) -> str:
    client: str | None = tx.scalar(sa.select(inquiries.c.client).where(inquiries.c.id == inquiry_id))
    if client is None:
        raise NotFound(NO_SUCH_INQUIRY)
    return client


def hold_on(tx: sa.Connection, client: str) -> Hold | None:
    row = tx.execute(holds.select().where(holds.c.client == client)).mappings().first()
    return Hold(**row) if row else None


def hold(tx: sa.Connection, client: str, why: str, by: str) -> Hold:
    """Keep the file from erasure, and its mail from expiry."""
    letters(tx, client, lock=True)
    row = insert(holds).values(client=client, why=why, held_by=by)
    row = row.on_conflict_do_update(constraint=holds.primary_key, set_=dict(row.excluded))
    return Hold(**tx.execute(row.returning(holds)).mappings().one())


def release(tx: sa.Connection, client: str) -> None:
    if not tx.execute(holds.delete().where(holds.c.client == client)).rowcount:
        raise NotFound("This file is not held, so there is nothing to release.")
