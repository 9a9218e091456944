"""How a reply gets into the queue. The web process imports this, so it imports no reader."""

from enum import StrEnum
from typing import IO

from app.db import Database
from app.jobs.files import enqueue_file
from app.jobs.queue import Enqueued

KIND = "reply"


class Source(StrEnum):
    """What the stored original is."""

    MAIL = "mail"
    LETTER = "letter"
    """A bare file, such as a scan. The payload has its `name`."""
    ZENDESK = "zendesk"


def accept(db: Database, source: Source, original: IO[bytes], *, key: str | None, **details: str) -> Enqueued:
    return enqueue_file(db, KIND, {"source": source.value, **details}, original, key=key)
