"""A copy of each balance in MongoDB, one document an inquiry. PostgreSQL has the truth."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa

from app.deliveries.outbox import KIND
from app.errors import Unavailable
from app.jobs.attempt import Attempt
from app.jobs.errors import Transient
from app.jobs.queue import enqueue
from app.jobs.store.tables import jobs
from app.settings import Settings

if TYPE_CHECKING:
    from pymongo import MongoClient
    from pymongo.collection import Collection

TIMEOUT_MS = 5000
Copy = dict[str, Any]


@cache
def _client(url: str) -> "MongoClient[Copy]":
    from pymongo import MongoClient

    return MongoClient(url, timeoutMS=TIMEOUT_MS, maxPoolSize=2, w="majority")


@contextmanager
def collection(settings: Settings) -> Iterator["Collection[Copy]"]:
    """Whatever goes wrong inside comes out as `Unavailable`."""
    if not settings.mongodb_url:
        raise Unavailable("MONGODB_URL is not set. Set it where this runs.")
    try:
        from pymongo.errors import PyMongoError
    except ImportError:
        raise Unavailable(
            "MONGODB_URL needs the driver. Install Sortroom with its extra, `[mongodb]`."
        ) from None
    try:
        yield _client(settings.mongodb_url).get_default_database("sortroom")[settings.mongodb_collection]
    except PyMongoError as error:
        raise Unavailable(
            f"MongoDB fails ({type(error).__name__}). Check that it runs, and MONGODB_URL."
        ) from None


def send(settings: Settings, attempt: Attempt) -> None:
    payload = attempt.job.payload
    try:
        with collection(settings) as copies:
            if "erase" in payload:
                _erase(copies, attempt)
                return
            newer = {"$gt" if payload.get("is_amended") else "$gte": payload["balance"]["version"]}
            upsert(copies, payload["balance"], only_if={"version": {"$not": newer}})
    except Unavailable as error:
        raise Transient(str(error)) from None


def queue_erasure(tx: sa.Connection, inquiry_ids: list[str], version: int, *, is_under_way: bool) -> None:
    """A copy that a worker is writing just now is given the time to land first."""
    at = datetime.now(UTC) + timedelta(milliseconds=2 * TIMEOUT_MS) if is_under_way else None
    enqueue(tx, KIND, {"destination": "mongodb", "erase": inquiry_ids, "version": version}, at=at)


def _erase(copies: "Collection[Copy]", attempt: Attempt) -> None:
    payload = attempt.job.payload
    # A later version belongs to an inquiry that has taken the same id since.
    copies.delete_many({"_id": {"$in": payload["erase"]}, "version": {"$lte": payload["version"]}})
    with attempt.transaction() as tx:  # the ids were the last trace
        tx.execute(jobs.update().where(jobs.c.id == attempt.job.id).values(payload=payload | {"erase": []}))
        attempt.finish()


def upsert(copies: "Collection[Copy]", balance: Copy, *, only_if: Copy) -> None:
    """Fields that the office has added to the document are left alone."""
    from pymongo.errors import DuplicateKeyError

    # If the document exists and fails the condition, the upsert tries to add a second, and is refused.
    with suppress(DuplicateKeyError):
        copies.update_one({"_id": balance["inquiry_id"], **only_if}, {"$set": balance}, upsert=True)
