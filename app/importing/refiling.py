"""An import that gives an inquiry another client: a correction, which the file follows, or a reused id."""

from collections.abc import Collection, Mapping, Sequence

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from app.api.accounts import audit
from app.api.accounts.tables import audit_entries
from app.ledger import inquiries, tables
from app.ledger.amendments import What
from app.ledger.tables import amendments, bookings, holds, tasks
from app.reading.matching.keys import name_words
from app.reading.model import Inquiry

REUSED_ID = (
    "id is that of another client's inquiry, which has entries. Give the row an id of its own. "
    "If it is the same client, correct the name and the reference in two imports."
)

_row = tables.inquiries.c


def reused(tx: sa.Connection, stored: Mapping[str, Inquiry], rows: Mapping[str, Inquiry]) -> list[str]:
    """The ids under which a row would take over what has been entered for someone else."""
    suspects = [one.id for one in stored.values() if _is_someone_else(one, rows[one.id])]
    entries = (
        sa.select(table.c.inquiry_id).where(table.c.inquiry_id.in_(suspects))
        for table in (bookings, tasks, amendments)
    )
    return sorted(tx.scalars(sa.union(*entries))) if suspects else []


def _is_someone_else(stored: Inquiry, row: Inquiry) -> bool:
    if stored.client_name == row.client_name:
        return False
    if stored.client_reference or row.client_reference:
        return stored.client_reference != row.client_reference
    return set(name_words(stored.client_name)).isdisjoint(name_words(row.client_name))


def save(tx: sa.Connection, changed: Sequence[Inquiry], known: Mapping[str, Inquiry]) -> set[tuple[str, str]]:
    """As `inquiries.save`. Tells from which file to which they have moved."""
    before = _clients_of(tx, [one.id for one in changed if one.id in known])
    inquiries.save(tx, changed)
    if given_away := [one.id for one in changed if one.id in known and _is_someone_else(known[one.id], one)]:
        these = tables.inquiries.update().where(_row.id.in_(given_away))
        tx.execute(these.values(reassigned_at=sa.func.clock_timestamp()))
    moves = {(before[one], new) for one, new in _clients_of(tx, before).items() if new != before[one]}
    _extend_holds(tx, moves)
    return moves


def _clients_of(tx: sa.Connection, ids: Collection[str]) -> dict[str, str]:
    found = tx.execute(sa.select(_row.id, _row.client).where(_row.id.in_(ids))) if ids else ()
    return {one.id: one.client for one in found}


def _extend_holds(tx: sa.Connection, moves: Collection[tuple[str, str]]) -> None:
    """What was held stays held in the file that it has moved to."""
    held = holds.select().where(holds.c.client.in_({old for old, _ in moves}))
    for hold in tx.execute(held).mappings().all() if moves else ():
        copies = [{**hold, "client": new} for old, new in moves if old == hold["client"]]
        tx.execute(insert(holds).on_conflict_do_nothing(), copies)


def close_file(tx: sa.Connection, old: str, new: str) -> None:
    """Once its imported inquiries have all moved, the debts that people added follow them."""
    is_added = sa.exists().where(amendments.c.inquiry_id == _row.id, amendments.c.what == What.ADDED)
    left = {one.id: one[1] for one in tx.execute(sa.select(_row.id, is_added).where(_row.client == old))}
    whose = sa.select(_row.client_name, _row.client_reference).where(_row.client == new).limit(1)
    if all(left.values()) and (client := tx.execute(whose).mappings().first()):
        inquiries.save(tx, [one.model_copy(update=dict(client)) for one in inquiries.lock(tx, left).values()])
        tx.execute(holds.delete().where(holds.c.client == old))
        tx.execute(audit_entries.update().where(audit.about_a_client(old, ())).values(object_id=new))
