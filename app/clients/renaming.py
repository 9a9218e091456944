"""A client's new name or details. The inquiries, and so every list and the matcher, follow the name."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from uuid import UUID

import sqlalchemy as sa
from pydantic import BaseModel
from sqlalchemy.dialects.postgresql import insert

from app.api.accounts import audit
from app.api.accounts.tables import audit_entries
from app.clients import register
from app.clients.fields import Day, Text, Words, set_by_a_person
from app.clients.register import Person
from app.deliveries.outbox import Outbox
from app.errors import Conflict
from app.ledger import announcing, inquiries, tables
from app.ledger.letter_tables import authorities, letters, plans
from app.ledger.record_tables import (
    clients,
    creditor_numbers,
    debts,
    file_changes,
    linked_mail,
    shared_offers,
)
from app.ledger.tables import holds
from app.reading.model import Inquiry


class ClientChanges(BaseModel, extra="forbid"):
    """What is left out stays as it is."""

    name: Words | None = None
    address: Text | None = None
    date_of_birth: Day = None


def change(tx: sa.Connection, outbox: Outbox, client: str, changes: ClientChanges) -> Person:
    """The answer's `client` is new if the client has no reference and the name has changed."""
    register.letters(tx, client, lock=True)
    before = register.person(tx, client)
    given = changes.model_dump(exclude_none=True) | changes.model_dump(
        include={"date_of_birth"}, exclude_unset=True
    )
    set_by_a_person(tx, clients, clients.c.client == client, given)
    if changes.name and changes.name != before.name:
        ids = _rename(tx, before, changes.name)
        if not before.reference:  # Or the list's old name would start a second file.
            row = tables.inquiries
            tx.execute(
                row.update()
                .where(row.c.id.in_(ids))
                .values(entered=sa.func.array_append(row.c.entered, "client_name"))
            )
            old, client = client, register.client_of(tx, ids[0])
            if tx.scalar(sa.select(sa.exists().where(clients.c.client == client))):
                raise Conflict(
                    "Another client without a reference has this name. Import a reference for one of them."
                )
            move_file(tx, old, client)
        announcing.refresh(tx, outbox, ids)
    return register.person(tx, client)


def as_listed(
    tx: sa.Connection, rows: Iterable[Inquiry], known: Mapping[str, Inquiry]
) -> tuple[dict[tuple[str, str], str], list[str]]:
    """Rename each client whose rows all have one new name, unless a person has set it.

    Returns the present name by reference and earlier name, and the inquiries that were renamed.
    """
    by_reference, renamed = defaultdict(list), []
    names: dict[tuple[str, str], str] = {}
    for row in rows:
        by_reference[row.client_reference].append(row)
    for stored in tx.execute(clients.select().where(clients.c.client.in_(by_reference))).mappings().all():
        person, own = Person(**stored), by_reference[stored["client"]]
        were_theirs = (one for one in own if one.id in known and known[one.id].client_name == person.name)
        new = {one.client_name for one in were_theirs if known[one.id].client_reference == person.reference}
        if (
            len(new) == 1
            and "name" not in stored["entered"]
            and all(one.client_name != person.name for one in own)
        ):
            renamed += _rename(tx, person, new.pop())
            person = register.person(tx, person.client)
        names |= {(person.reference, earlier): person.name for earlier in person.earlier_names}
    return names, renamed


def _rename(tx: sa.Connection, before: Person, name: str) -> list[str]:
    """A letter about someone else under the same reference, such as a spouse, keeps its name."""
    own = [one for one in register.letters(tx, before.client, lock=True) if one.client_name == before.name]
    inquiries.save(tx, [Inquiry(**vars(one) | {"client_name": name}) for one in own])
    earlier = [one for one in (*before.earlier_names, before.name) if one != name]
    tx.execute(
        clients.update().where(clients.c.client == before.client).values(name=name, earlier_names=earlier)
    )
    return [one.id for one in own]


def let_debts_follow(tx: sa.Connection, moves: Collection[tuple[str, str]]) -> None:
    """Each debt whose listed letters have all moved from the one file to the other."""
    row = tables.inquiries.c
    if moves:
        register.lock(tx, {client for move in moves for client in move})
    for old, new in moves:
        stays = sa.exists().where(row.debt == debts.c.id, row.client != new, row.letter_id.is_(None))
        has_moved = sa.exists().where(row.debt == debts.c.id, row.client == new)
        following = debts.update().where(debts.c.client == old, has_moved, ~stays).values(client=new)
        _take_our_letters_along(tx, old, new, tx.scalars(following.returning(debts.c.id)).all())


def _take_our_letters_along(tx: sa.Connection, old: str, new: str, moved: Collection[UUID]) -> None:
    row = tables.inquiries.c
    is_shared = sa.exists().where(shared_offers.c.inquiry_id == row.id, shared_offers.c.debt.in_(moved))
    ours = tables.inquiries.select().where(
        row.client == old, row.letter_id.is_not(None), row.debt.in_(moved) | is_shared
    )
    if found := tx.execute(ours).mappings().all():
        whose = (
            tx.execute(sa.select(row.client_name, row.client_reference).where(row.client == new))
            .mappings()
            .first()
        )
        inquiries.save(tx, [Inquiry(**{**one, **(whose or {})}) for one in found])
        tx.execute(
            letters.update().where(letters.c.id.in_(one["letter_id"] for one in found)).values(client=new)
        )


def move_file(tx: sa.Connection, old: str, new: str) -> None:
    """Its inquiries have all moved. What else is known of the client follows them."""
    register.lock(tx, [old, new])
    for table in (debts, file_changes, tables.task_alerts, letters, plans, authorities):
        tx.execute(table.update().where(table.c.client == old).values(client=new))
    tx.execute(tables.tasks.update().where(tables.tasks.c.about_client == old).values(about_client=new))
    for table in (linked_mail, holds, creditor_numbers):
        for row in tx.execute(table.delete().where(table.c.client == old).returning(table)).mappings().all():
            tx.execute(insert(table).values({**row, "client": new}).on_conflict_do_nothing())
    tx.execute(audit_entries.update().where(audit.about_a_client(old, ())).values(object_id=new))
    for was in tx.execute(clients.delete().where(clients.c.client == old).returning(clients)).all():
        now = register.person(tx, new)
        known = {
            "earlier_names": [
                one
                for one in dict.fromkeys([*was.earlier_names, was.name, *now.earlier_names])
                if one != now.name
            ],
            "address": now.address or was.address,
            "date_of_birth": now.date_of_birth or was.date_of_birth,
            "entered": clients.c.entered + sa.literal(was.entered, sa.ARRAY(sa.Text)),
        }
        tx.execute(clients.update().where(clients.c.client == new).values(known))
