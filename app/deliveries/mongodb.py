"""A copy of each balance in MongoDB, one document an inquiry. PostgreSQL has the truth."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import TYPE_CHECKING, Any

from app.errors import Unavailable
from app.jobs.attempt import Attempt
from app.jobs.errors import Transient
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
    balance = attempt.job.payload["balance"]
    try:
        with collection(settings) as copies:
            upsert(copies, balance, only_if={"version": {"$not": {"$gte": balance["version"]}}})
    except Unavailable as error:
        raise Transient(str(error)) from None


def upsert(copies: "Collection[Copy]", balance: Copy, *, only_if: Copy) -> None:
    """Fields that the office has added to the document are left alone."""
    from pymongo.errors import DuplicateKeyError

    # If the document exists and fails the condition, the upsert tries to add a second, and is refused.
    with suppress(DuplicateKeyError):
        copies.update_one({"_id": balance["inquiry_id"], **only_if}, {"$set": balance}, upsert=True)
