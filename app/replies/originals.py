"""A stored original as a mail, whichever way it came in. Nothing here calls Zendesk."""

import io
from collections.abc import Iterator
from uuid import UUID

import sqlalchemy as sa
from pydantic import TypeAdapter, ValidationError

from app.db import Database
from app.errors import NotFound
from app.formats import spool
from app.formats.files import Scanning, gather, open_post
from app.formats.model import Mail
from app.jobs.attempt import Attempt
from app.jobs.store import files
from app.jobs.store.leases import Job
from app.jobs.store.tables import job_files, jobs
from app.replies.accept import KIND, MESSAGE, Source
from app.zendesk import as_mail, messages, payloads
from app.zendesk.messages import Message

_OPENED = "opened"
_AS_JSON = TypeAdapter(Mail)


def open_original(db: Database, job: Job, scanning: Scanning) -> Mail:
    return open_post(
        gather(_chunks(db, job.id, job.payload["source"])), job.payload.get("name", ""), scanning
    )


def raw(db: Database, job_id: UUID) -> spool.Content:
    """What `open_file` and `page_image` take, for a reply from any source."""
    return spool.gather(chunks(db, job_id))


def chunks(db: Database, job_id: UUID) -> Iterator[bytes]:
    """As `raw`, a piece at a time."""
    with db.statements() as connection:
        payload = connection.scalar(sa.select(jobs.c.payload).where(jobs.c.id == job_id, jobs.c.kind == KIND))
    if payload is None:
        raise NotFound(f"No reply has the job id {job_id}.")
    return _chunks(db, job_id, payload["source"])


def message(db: Database, job_id: UUID) -> Message | None:
    """What was fetched from Zendesk, if anything was."""
    stored = files.read(db, job_id, MESSAGE)
    return Message.model_validate_json(stored) if stored else None


def sizes(db: Database, job_id: UUID) -> dict[str, int]:
    """Of each of the job's files, by name."""
    size = sa.func.sum(sa.func.length(job_files.c.chunk))
    each = sa.select(job_files.c.name, size).where(job_files.c.job_id == job_id).group_by(job_files.c.name)
    with db.statements() as connection:
        return {row[0]: row[1] for row in connection.execute(each)}


def keep(attempt: Attempt, mail: Mail) -> None:
    """While the job waits for quota. Otherwise its files would be opened again at each turn."""
    with attempt.transaction() as tx:
        forget(tx, attempt.job)
        files.write(tx, attempt.job.id, _OPENED, io.BytesIO(_AS_JSON.dump_json(mail)))


def kept(db: Database, job: Job) -> Mail | None:
    try:
        return _AS_JSON.validate_json(files.read(db, job.id, _OPENED))
    except ValidationError:  # there is none, or another version wrote it
        return None


def forget(tx: sa.Connection, job: Job) -> None:
    tx.execute(job_files.delete().where(job_files.c.job_id == job.id, job_files.c.name == _OPENED))


def _chunks(db: Database, job_id: UUID, source: str) -> Iterator[bytes]:
    if source != Source.ZENDESK:
        return files.chunks(db, job_id)
    written = message(db, job_id) or messages.from_payload(payloads.parse(files.read(db, job_id)))
    stored = sizes(db, job_id) if written.files else {}
    held = (file for file in written.files if file.stored_as in stored)
    return as_mail.chunks(written, ((file, files.chunks(db, job_id, file.stored_as)) for file in held))
