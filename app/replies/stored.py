"""A reply's original as a file to hand out."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePath
from uuid import UUID

import sqlalchemy as sa

from app.db import Database
from app.errors import NotFound
from app.jobs.store import files
from app.jobs.store.tables import jobs
from app.replies.accept import KIND, Source

_VIEWED = {
    ".pdf",
    ".jpg",
    ".jpeg",
    ".png",
    ".tif",
    ".tiff",
    ".heic",
    ".docx",
    ".xlsx",
    ".txt",
    ".eml",
    ".msg",
}


@dataclass(frozen=True)
class Original:
    source: str
    name: str
    received_at: datetime
    is_removed: bool
    holds_several: bool

    def suffix(self, *, fetched: bool) -> str:
        """Only one that opens in a viewer, never one that a double click would run."""
        if self.source != Source.LETTER:
            return ".json" if self.source == Source.ZENDESK and not fetched else ".eml"
        suffix = PurePath(self.name).suffix.lower()
        return suffix if suffix in _VIEWED else ""


def original(tx: sa.Connection, job_id: UUID) -> Original:
    query = sa.select(*jobs.c["payload", "created_at", "emptied_at"])
    job = tx.execute(query.where(jobs.c.id == job_id, jobs.c.kind == KIND)).first()
    if job is None:
        raise NotFound(f"Job {job_id} is not a reply, and so has no original.")
    holds_several = "letters" in job.payload or "recut" in job.payload
    return Original(
        job.payload["source"],
        job.payload.get("name", ""),
        job.created_at,
        bool(job.emptied_at),
        holds_several,
    )


def chunks(db: Database, job_id: UUID, *, fetched: bool) -> Iterator[bytes]:
    """With `fetched`, a reply from Zendesk comes as a mail with its attachments, and not as JSON."""
    from app.replies import originals  # loads the readers, which the webhooks do without

    yield from (originals.chunks if fetched else files.chunks)(db, job_id)
