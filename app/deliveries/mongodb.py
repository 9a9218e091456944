"""A copy of each balance in MongoDB, one document an inquiry. PostgreSQL has the truth."""

from collections.abc import Iterator
from contextlib import contextmanager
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
    from pymongo import DeleteMany, MongoClient, UpdateOne
    from pymongo.collection import Collection

TIMEOUT_MS = 5000
BATCH = 100
_DUPLICATE_KEY = 11000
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
    batch = [attempt.job, *attempt.take_along(BATCH - 1)]
    try:
        with collection(settings) as copies:
            _write(copies, [_change(job.payload) for job in batch])
    except Unavailable as error:
        raise Transient(str(error)) from None
    with attempt.transaction() as tx:
        for job in batch:
            if "erase" in job.payload:  # the ids were the last trace
                tx.execute(
                    jobs.update().where(jobs.c.id == job.id).values(payload=job.payload | {"erase": []})
                )
        attempt.finish()


def queue_erasure(tx: sa.Connection, inquiry_ids: list[str], version: int, *, is_under_way: bool) -> None:
    """A copy that a worker is writing just now is given the time to land first."""
    at = datetime.now(UTC) + timedelta(milliseconds=2 * TIMEOUT_MS) if is_under_way else None
    enqueue(tx, KIND, {"destination": "mongodb", "erase": inquiry_ids, "version": version}, at=at)


def _change(payload: dict[str, Any]) -> "UpdateOne | DeleteMany":
    from pymongo import DeleteMany

    if "erase" in payload:  # A later version belongs to an inquiry that has taken the same id since.
        return DeleteMany({"_id": {"$in": payload["erase"]}, "version": {"$lte": payload["version"]}})
    newer = {"$gt" if payload.get("is_amended") else "$gte": payload["balance"]["version"]}
    return _upsert(payload["balance"], only_if={"version": {"$not": newer}})


def upsert(copies: "Collection[Copy]", balance: Copy, *, only_if: Copy) -> None:
    _write(copies, [_upsert(balance, only_if)])


def _upsert(balance: Copy, only_if: Copy) -> "UpdateOne":
    """Fields that the office has added to the document are left alone."""
    from pymongo import UpdateOne

    return UpdateOne({"_id": balance["inquiry_id"], **only_if}, {"$set": balance}, upsert=True)


def _write(copies: "Collection[Copy]", changes: "list[UpdateOne | DeleteMany]") -> None:
    from pymongo.errors import BulkWriteError

    try:
        copies.bulk_write(changes, ordered=False)
    except BulkWriteError as error:
        # If the document exists and fails the condition, the upsert tries to add a second, and is refused.
        codes = {one["code"] for one in error.details["writeErrors"]}
        if codes != {_DUPLICATE_KEY} or error.details["writeConcernErrors"]:
            raise
