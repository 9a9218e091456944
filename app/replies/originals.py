"""A stored original as a mail, whichever way it came in."""

from dataclasses import replace
from email.message import EmailMessage

from app.db import Database
from app.formats.files import open_chunks, open_file
from app.formats.model import Document, Mail, Unread
from app.jobs import files
from app.jobs.leases import Job
from app.replies.accept import Source
from app.zendesk import payloads


def open_original(db: Database, job: Job) -> Mail:
    if job.payload["source"] == Source.ZENDESK:
        return _from_zendesk(payloads.parse(files.read(db, job.id)))
    return open_chunks(files.chunks(db, job.id))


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
