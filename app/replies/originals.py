"""A stored original as a mail, whichever way it came in."""

import io
from dataclasses import replace
from email.message import EmailMessage

import sqlalchemy as sa
from pydantic import TypeAdapter, ValidationError

from app.db import Database
from app.formats.files import open_chunks, open_file
from app.formats.model import Document, Mail, Unread
from app.jobs import files
from app.jobs.attempt import Attempt
from app.jobs.leases import Job
from app.jobs.tables import job_files
from app.replies.accept import Source
from app.zendesk import payloads

_OPENED = "opened"
_AS_JSON = TypeAdapter(Mail)


def open_original(db: Database, job: Job) -> Mail:
    if job.payload["source"] == Source.ZENDESK:
        return _from_zendesk(payloads.parse(files.read(db, job.id)))
    return open_chunks(files.chunks(db, job.id))


def keep(attempt: Attempt, mail: Mail) -> None:
    """While the job waits for quota. Otherwise its scans would go through OCR again at each turn."""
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


def _from_zendesk(payload: payloads.Payload) -> Mail:
    message = EmailMessage()
    message["From"] = "unknown@invalid"
    message.set_content(payload.body_text)
    if payload.body_html:
        message.add_alternative(payload.body_html, subtype="html")
    missing = [link.filename or "attachment" for link in payload.attachments]
    if not (payload.body_text or payload.body_html or missing):
        missing = ["comment"]
    return replace(
        open_file(message.as_bytes()),
        subject=payload.subject,
        sender=payload.from_email.strip().lower(),
        sender_name=payload.from_name,
        attachments=tuple(Document(name, unread=Unread.UNSUPPORTED) for name in missing),
    )
