"""How a reply gets into the queue. The web process imports this, so it imports no reader."""

from enum import StrEnum
from typing import IO, Literal
from uuid import UUID

from psycopg.errors import UniqueViolation
from pydantic import BaseModel

from app.db import Database
from app.jobs.store.files import enqueue_file
from app.replies.tables import removed_mail

KIND = "reply"
MESSAGE = "message"
"""The name of the job's file that holds what was fetched from Zendesk."""


class Source(StrEnum):
    """What the stored original is."""

    MAIL = "mail"
    LETTER = "letter"
    """A bare file, such as a scan. The payload has its `name`."""
    ZENDESK = "zendesk"


class Receipt(BaseModel):
    job_id: UUID | None
    status: Literal["accepted", "duplicate", "ignored"]


IGNORED = Receipt(job_id=None, status="ignored")


def accept(db: Database, source: Source, original: IO[bytes], *, key: str | None, **details: str) -> Receipt:
    """A mail that was erased or has expired is ignored."""
    try:
        job = enqueue_file(db, KIND, {"source": source.value, **details}, original, key=key)
    except UniqueViolation as refusal:
        if refusal.diag.table_name == removed_mail.name:
            return IGNORED
        raise
    return Receipt(job_id=job.job_id, status="accepted" if job.is_new else "duplicate")
