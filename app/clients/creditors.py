"""The office's address book of creditors and their agents. A list or a debt adds the names that it lacks."""

import re
from collections.abc import Collection, Mapping
from functools import lru_cache
from uuid import UUID, uuid4

import sqlalchemy as sa
from pydantic import BaseModel, Field
from sqlalchemy.dialects.postgresql import insert

from app.api.paging import Page
from app.clients.fields import Text, Words, set_by_a_person
from app.errors import BadInput, Conflict, NotFound
from app.ledger.inquiries import have_words
from app.ledger.record_tables import creditor_keys, creditors, debts
from app.reading.text.words import fold

_LEGAL_FORM = re.compile("g?mbh|ag|kg|kgaa|co|ohg|se|eg|ug|ltd|limited|plc|llp")
_LONGEST_KEY = 300


class NewCreditor(BaseModel, extra="forbid"):
    name: Words
    address: Text = Field("", description="Postal. A court takes no PO box.")
    email: Text = ""
    legal_representative: Text = Field("", description="Such as a company's director.")


class CreditorChanges(BaseModel, extra="forbid"):
    name: Words | None = None
    address: Text | None = None
    email: Text | None = None
    legal_representative: Text | None = None


class Creditor(BaseModel):
    id: UUID
    name: str
    address: str
    email: str
    legal_representative: str
    entered: list[str] = Field(description="The fields that a person has set, which no import changes.")


@lru_cache(maxsize=4096)
def key_of(name: str) -> str:
    """The same whatever the case, the spacing and the legal form."""
    words = _words(name)
    key = "".join(word for word in words if not _LEGAL_FORM.fullmatch(word)) or "".join(words)
    return key[:_LONGEST_KEY]


def is_a_company(name: str) -> bool:
    return any(map(_LEGAL_FORM.fullmatch, _words(name)))


def _words(name: str) -> list[str]:
    return "".join(one if one.isalnum() else " " for one in fold(name)).split()


def find_or_add(tx: sa.Connection, emails: Mapping[str, str]) -> dict[str, UUID]:
    """The entry of each name, by its key. A new one gets the mail address that is given with the name."""
    names = {key_of(name): name for name in emails if key_of(name)}
    found = _by_key(tx, names)
    if fresh := {key: uuid4() for key in sorted(names.keys() - found.keys())}:
        rows = [{"id": one, "name": names[key], "email": emails[names[key]]} for key, one in fresh.items()]
        tx.execute(creditors.insert(), rows)
        keyed = [{"key": key, "creditor_id": one} for key, one in fresh.items()]
        tx.execute(insert(creditor_keys).on_conflict_do_nothing(), keyed)
        found = _by_key(tx, names)
        drop_unused(tx, set(fresh.values()) - set(found.values()))  # Another import was quicker.
    return found


def _by_key(tx: sa.Connection, keys: Collection[str]) -> dict[str, UUID]:
    return {
        row.key: row.creditor_id
        for row in tx.execute(creditor_keys.select().where(creditor_keys.c.key.in_(keys)))
    }


def named(tx: sa.Connection, name: str) -> UUID:
    for creditor_id in _by_key(tx, [key_of(name)]).values():
        return creditor_id
    raise NotFound("The address book has no such name. Take one from its list.")


def by_id(tx: sa.Connection, ids: Collection[UUID | None]) -> dict[UUID | None, Creditor]:
    rows = tx.execute(creditors.select().where(creditors.c.id.in_(ids))).mappings()
    return {row["id"]: Creditor(**row) for row in rows}


def page(tx: sa.Connection, words: str, limit: int, cursor: UUID | None = None) -> Page[Creditor]:
    """By name."""
    last, order = creditors.alias(), (creditors.c.name, creditors.c.id)
    place = sa.select(last.c.name, last.c.id).where(last.c.id == cursor).scalar_subquery()
    query = creditors.select().where(sa.tuple_(*order) > place if cursor else sa.true())
    query = query.where(have_words(words, sa.func.plain(creditors.c.name + creditors.c.email)))
    rows = tx.execute(query.order_by(*order).limit(limit + 1)).mappings()
    return Page[Creditor].of([Creditor(**row) for row in rows], limit, lambda one: one.id)


def add(tx: sa.Connection, new: NewCreditor) -> Creditor:
    creditor_id = tx.execute(creditors.insert().values(name=new.name).returning(creditors.c.id)).scalar_one()
    return change(tx, creditor_id, CreditorChanges(**new.model_dump(exclude_defaults=True)))


def change(tx: sa.Connection, creditor_id: UUID, changes: CreditorChanges) -> Creditor:
    """A list that still has the old name goes on finding this entry."""
    row = set_by_a_person(tx, creditors, creditors.c.id == creditor_id, changes.model_dump(exclude_none=True))
    if row is None:
        raise NotFound("There is no such creditor. Take an id from the address book.")
    if not (key := key_of(row["name"])):
        raise BadInput("name: give a name with a letter or a digit in it.")
    tx.execute(insert(creditor_keys).values(key=key, creditor_id=creditor_id).on_conflict_do_nothing())
    if _by_key(tx, [key])[key] != creditor_id:
        raise Conflict("The address book has this name already. Change that entry.")
    return Creditor(**row)


def fill_in_address(tx: sa.Connection, name: str, address: str) -> None:
    """It came with a debt, and goes with it. It replaces none, as other clients' letters go to this entry."""
    entry = creditors.c.id == named(tx, name)
    known = tx.scalar(sa.select(creditors.c.address).where(entry).with_for_update(key_share=True))
    if known and _words(known) != _words(address):
        raise Conflict(
            "The address book has this name at another address. Leave the address empty to use that one, "
            "or correct it in the book. If this is someone else, give a name that tells them apart."
        )
    tx.execute(creditors.update().where(entry).values(address=known or address))


def drop_unused(tx: sa.Connection, ids: Collection[UUID | None]) -> None:
    """A private lender is a trace of the client. An entry that a person has worked on stays."""
    in_use = (sa.exists().where(role == creditors.c.id) for role in (debts.c.holder_id, debts.c.agent_id))
    if ids:
        is_untouched = sa.func.cardinality(creditors.c.entered) == 0
        tx.execute(creditors.delete().where(creditors.c.id.in_(ids), is_untouched, ~sa.or_(*in_use)))
