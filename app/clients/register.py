"""Who the office's clients are, and whose files must be kept."""

from collections.abc import Collection
from datetime import date, datetime
from typing import Any
from uuid import UUID

import sqlalchemy as sa
from pydantic import BaseModel, Field
from sqlalchemy.dialects.postgresql import distinct_on, insert

from app.api.paging import Page
from app.clients.fields import Day, Text, Words
from app.errors import BadInput, Conflict, NotFound
from app.ledger import references
from app.ledger.inquiries import NO_SUCH_INQUIRY, have_words
from app.ledger.record_tables import clients
from app.ledger.tables import holds, inquiries
from app.reading.model import Inquiry, Offer


class Client(BaseModel):
    client: str = Field(description="The `client_reference`; without one, `~` and a code for the name.")
    name: str
    inquiries: int
    is_held: bool


class NewClient(BaseModel, extra="forbid"):
    reference: Words
    name: Words
    address: Text = ""
    date_of_birth: Day = None


class Person(BaseModel):
    client: str
    name: str
    reference: str
    earlier_names: list[str]
    address: str
    date_of_birth: date | None


class Hold(BaseModel):
    why: str
    held_by: str
    held_at: datetime


class FiledInquiry(Inquiry, frozen=True):
    """An inquiry, with its place in a client's file."""

    client: str = ""
    debt: UUID | None = None  # None for an offer about several.
    same_debt_as: str | None = None  # Set once a person has said which debt it is about.
    listed: dict[str, Any] | None = None  # The further columns of its row in the list.
    removed_at: datetime | None = None
    # The rest only where Sortroom wrote the letter.
    letter_id: UUID | None = None
    released_at: datetime | None = None
    repeats: str | None = None  # The inquiry that it follows up.
    offer: Offer | None = None

    def __hash__(self) -> int:
        return hash(self.id)

    @property
    def is_an_offer(self) -> bool:
        return self.letter == "settlement_offer"

    @property
    def office_key(self) -> str | None:
        return (self.listed or {}).get("debt_id")


def page(tx: sa.Connection, words: str, limit: int, cursor: str | None = None) -> Page[Client]:
    own = sa.select(sa.func.count()).where(
        inquiries.c.client == clients.c.client, inquiries.c.removed_at.is_(None)
    )
    query = sa.select(
        *clients.c["client", "name"],
        own.scalar_subquery().label("inquiries"),
        sa.exists().where(holds.c.client == clients.c.client).label("is_held"),
    )
    query = query.where(clients.c.client > (cursor or ""), have_words(words, clients.c.words))
    rows = tx.execute(query.order_by(clients.c.client).limit(limit + 1))
    return Page[Client].of([Client(**row) for row in rows.mappings()], limit, lambda one: one.client)


def add(tx: sa.Connection, new: NewClient) -> Person:
    if new.reference.startswith("~"):
        raise BadInput("reference: a tilde marks a client who has none. Begin it with something else.")
    given = new.model_dump(exclude_defaults=True)
    row = (
        insert(clients).values(client=new.reference, entered=sorted(given), **given).on_conflict_do_nothing()
    )
    if (added := tx.execute(row.returning(clients)).mappings().first()) is None:
        raise Conflict("reference: A client has this reference already. Open that file, or choose another.")
    return Person(**added)


def lock(tx: sa.Connection, keys: Collection[str]) -> None:
    """Have these clients' debts to oneself. One who is known only from inquiries gets a row first."""
    first = sa.select(*inquiries.c["client", "client_reference", "client_name"])
    first = first.ext(distinct_on(inquiries.c.client))
    first = first.where(inquiries.c.client.in_(keys)).order_by(inquiries.c.client, inquiries.c.id)
    tx.execute(insert(clients).from_select(["client", "reference", "name"], first).on_conflict_do_nothing())
    these = sa.select(clients.c.client).where(clients.c.client.in_(keys)).order_by(clients.c.client)
    tx.execute(these.with_for_update(key_share=True))


def lock_inquiries(tx: sa.Connection, keys: Collection[str]) -> None:
    """Before the clients, and by id, as an import and a booking take them."""
    own = sa.select(inquiries.c.id).where(inquiries.c.client.in_(keys)).order_by(inquiries.c.id)
    tx.execute(own.with_for_update(key_share=True))


def person(tx: sa.Connection, client: str) -> Person:
    query = clients.select().where(clients.c.client == client)
    if (row := tx.execute(query).mappings().first()) is None:
        lock(tx, [client])
        row = tx.execute(query).mappings().first()
    if row is None:
        raise NotFound("There is no client with this reference. Take one from the list of clients.")
    return Person(**row)


def letters(tx: sa.Connection, client: str, *, lock: bool = False) -> list[FiledInquiry]:
    """All of the client's inquiries by id, with those that were removed."""
    query = inquiries.select().where(inquiries.c.client == client).order_by(inquiries.c.id)
    rows = tx.execute(query.with_for_update(key_share=True) if lock else query).mappings().all()
    if not rows:
        person(tx, client)
    return [FiledInquiry(**row) for row in rows]


def identities(tx: sa.Connection, client: str) -> list[Inquiry]:
    """Every name and reference by which a mail could point to the client, in the form of inquiries."""
    own, who = letters(tx, client), person(tx, client)
    blank = Inquiry(id="", client_name=who.name, client_reference=who.reference)
    names = ({"client_name": name} for name in (who.name, *who.earlier_names))
    revealed = ({"creditor_reference": one.written} for one in references.of(tx, [one.id for one in own]))
    return [*own, *(blank.model_copy(update=one) for one in (*names, *revealed))]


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
    lock(tx, [client])
    row = insert(holds).values(client=client, why=why, held_by=by)
    row = row.on_conflict_do_update(constraint=holds.primary_key, set_=dict(row.excluded))
    return Hold(**tx.execute(row.returning(holds)).mappings().one())


def release(tx: sa.Connection, client: str) -> None:
    if not tx.execute(holds.delete().where(holds.c.client == client)).rowcount:
        raise NotFound("This file is not held, so there is nothing to release.")
