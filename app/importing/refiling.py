"""An import that gives an inquiry another client: a correction, which the file follows, or a reused id."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from app.clients import renaming
from app.clients.register import FiledInquiry
from app.ledger import inquiries, tables
from app.ledger.amendments import What
from app.ledger.record_tables import clients, known_references, shared_offers
from app.ledger.tables import amendments, bookings, holds, tasks
from app.reading.matching.keys import name_words
from app.reading.model import Inquiry

REUSED_ID = (
    "id is that of another client's inquiry, which has entries. Give the row an id of its own. "
    "If it is the same client, correct the name and the reference in two imports."
)

_row = tables.inquiries.c
_SET_LISTED = tables.inquiries.update().where(_row.id == sa.bindparam("which"))


class Moves(NamedTuple):
    clients: set[str]  # whose files have changed
    corrections: set[tuple[str, str]]  # from one file to another, of the same person
    left: set[str]  # files that have lost an inquiry to someone else


def reused(tx: sa.Connection, stored: Mapping[str, Inquiry], rows: Mapping[str, Inquiry]) -> list[str]:
    """The ids under which a row would take over what has been entered for someone else."""
    suspects = [one.id for one in stored.values() if is_someone_else(one, rows[one.id])]
    pointers = (bookings.c.inquiry_id, tasks.c.inquiry_id, tasks.c.about_inquiry, amendments.c.inquiry_id)
    entries = (sa.select(one).where(one.in_(suspects)) for one in pointers)
    return sorted(tx.scalars(sa.union(*entries))) if suspects else []


def is_someone_else(stored: Inquiry, row: Inquiry) -> bool:
    if stored.client_name == row.client_name:
        return False
    if stored.client_reference or row.client_reference:
        return stored.client_reference != row.client_reference
    return set(name_words(stored.client_name)).isdisjoint(name_words(row.client_name))


def save(tx: sa.Connection, changed: Sequence[FiledInquiry], known: Mapping[str, FiledInquiry]) -> Moves:
    """As `inquiries.save`. A debt follows its letters to a corrected file, and never to another person's."""
    inquiries.save(tx, changed)
    relisted = (one for one in changed if one.listed != (known[one.id].listed if one.id in known else None))
    if listed := [{"which": one.id, "listed": one.listed} for one in relisted]:
        tx.execute(_SET_LISTED, listed)
    given_away = {one.id for one in changed if one.id in known and is_someone_else(known[one.id], one)}
    if given_away:
        _start_afresh(tx, given_away)
    now = {
        row.id: row.client
        for row in tx.execute(sa.select(_row.id, _row.client).where(_row.id.in_(one.id for one in changed)))
    }
    moves = {
        one: (known[one].client, new) for one, new in now.items() if one in known and known[one].client != new
    }
    _extend_holds(tx, set(moves.values()))
    corrections = {move for one, move in moves.items() if one not in given_away}
    renaming.let_debts_follow(tx, corrections)
    left = {old for one, (old, _) in moves.items() if one in given_away}
    return Moves({*now.values(), *(old for old, _ in moves.values())}, corrections, left)


def _start_afresh(tx: sa.Connection, ids: Collection[str]) -> None:
    blank = dict.fromkeys(("debt", "same_debt_as", "removed_at")) | {
        "reassigned_at": sa.func.clock_timestamp()
    }
    tx.execute(tables.inquiries.update().where(_row.id.in_(ids)).values(blank))
    for table in (shared_offers, known_references):
        tx.execute(table.delete().where(table.c.inquiry_id.in_(ids)))


def _extend_holds(tx: sa.Connection, moves: Collection[tuple[str, str]]) -> None:
    """What was held stays held in the file that it has moved to."""
    held = holds.select().where(holds.c.client.in_({old for old, _ in moves}))
    for hold in tx.execute(held).mappings().all() if moves else ():
        copies = [{**hold, "client": new} for old, new in moves if old == hold["client"]]
        tx.execute(insert(holds).on_conflict_do_nothing(), copies)


def drop_empty_files(tx: sa.Connection, keys: Collection[str]) -> None:
    """A client who came only with a row of the list goes with it."""
    pointers = (_row.client, holds.c.client, tasks.c.about_client)
    is_needed = (sa.exists().where(one == clients.c.client) for one in pointers)
    if keys:
        is_untouched = sa.func.cardinality(clients.c.entered) == 0
        tx.execute(clients.delete().where(clients.c.client.in_(keys), is_untouched, ~sa.or_(*is_needed)))


def close_file(tx: sa.Connection, old: str, new: str) -> None:
    """Once its imported inquiries have all moved, what people added and Sortroom wrote follows them."""
    is_added = sa.exists().where(amendments.c.inquiry_id == _row.id, amendments.c.what == What.ADDED)
    left = (
        tx.execute(sa.select(tables.inquiries, is_added.label("is_added")).where(_row.client == old))
        .mappings()
        .all()
    )
    whose = sa.select(_row.client_name, _row.client_reference).where(_row.client == new).limit(1)
    if all(one["is_added"] or one["letter_id"] for one in left) and (
        client := tx.execute(whose).mappings().first()
    ):
        inquiries.save(tx, [Inquiry(**{**one, **client}) for one in left])
        renaming.move_file(tx, old, new)
