"""Find where the copy in MongoDB has drifted from the books, and put it right."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import sqlalchemy as sa
from pydantic import BaseModel

from app.db import Database
from app.deliveries import mongodb
from app.deliveries.mongodb import Copy
from app.ledger import claims
from app.ledger.tables import bookings

if TYPE_CHECKING:
    from pymongo.collection import Collection

BATCH = 500


class Drift(BaseModel):
    """By the ids of the inquiries."""

    checked: int = 0
    missing: list[str] = []
    different: list[str] = []
    orphaned: list[str] = []


def reconcile(
    db: Database, copies: "Collection[Copy]", *, repair: bool, advance: Callable[[int], None]
) -> Drift:
    """Safe while workers run: a copy is read before its balance, and changed only if it is still the same."""
    drift = Drift()
    for ids in _booked(db):
        found = {copy["_id"]: copy for copy in copies.find({"_id": {"$in": ids}})}
        with db.statements() as connection:
            balances = claims.copies(connection, ids)
        for balance in balances:
            copy = found.get(balance["inquiry_id"])
            if copy is None or any(copy.get(name, ...) != value for name, value in balance.items()):
                (drift.different if copy else drift.missing).append(balance["inquiry_id"])
                if repair:
                    mongodb.upsert(copies, balance, only_if=_still(copy or {}))
        drift.checked += len(ids)
        advance(len(ids))
    for orphan in _orphans(db, copies):
        drift.orphaned.append(orphan["_id"])
        if repair:
            copies.delete_one({"_id": orphan["_id"], **_still(orphan)})
    return drift


def _still(copy: Copy) -> Copy:
    return {"version": copy.get("version", {"$exists": False})}


def _booked(db: Database) -> Iterator[list[str]]:
    last, query = "", sa.select(bookings.c.inquiry_id).distinct().order_by(bookings.c.inquiry_id).limit(BATCH)
    while True:
        with db.statements() as connection:
            ids = list(connection.scalars(query.where(bookings.c.inquiry_id > last)))
        if not ids:
            return
        yield ids
        last = ids[-1]


def _orphans(db: Database, copies: "Collection[Copy]") -> Iterator[Copy]:
    """Only documents of our own shape: the office may keep others in the collection."""
    last, ours = "", {"version": {"$exists": True}, "inquiry_id": {"$exists": True}}
    while batch := list(copies.find(ours | {"_id": {"$gt": last}}, {"version": 1}).sort("_id").limit(BATCH)):
        wanted = bookings.c.inquiry_id.in_([copy["_id"] for copy in batch])
        with db.statements() as connection:
            booked = set(connection.scalars(sa.select(bookings.c.inquiry_id).where(wanted)))
        yield from (copy for copy in batch if copy["_id"] not in booked)
        last = batch[-1]["_id"]
