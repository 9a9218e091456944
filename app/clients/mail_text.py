"""A stored reply's words, for telling whom it names. No attachment is opened here."""

import html
import json
from collections.abc import Iterator
from contextlib import suppress
from email.errors import MessageError
from uuid import UUID

import sqlalchemy as sa

from app.formats.mail import headers, parts
from app.formats.mail.parts import Part
from app.formats.text import decode
from app.jobs.queue import ORIGINAL
from app.jobs.store.tables import job_files, jobs
from app.ledger import bookings
from app.reading.model import Reading
from app.replies import facsimile
from app.replies.accept import MESSAGE, Source
from app.replies.facsimile import Facsimile

MOST_CHARACTERS = 400_000

_TOO_BROKEN = (ValueError, LookupError, RecursionError, MessageError)


def of(tx: sa.Connection, job_id: UUID, reading: Reading | None) -> str:
    """All that was read in it. Of an unread one, its headers and text; of an emptied one, the quotes."""
    payload = _payload(tx, job_id)
    texts = [payload.get("name", ""), *((reading.subject, reading.sender) if reading else ())]
    if shown := b"".join(_chunks(tx, job_id, facsimile.FILE)):
        texts += _as_read(Facsimile.model_validate_json(shown))
    elif starts := [*_chunks(tx, job_id, MESSAGE, most=1), *_chunks(tx, job_id, ORIGINAL, most=1)]:
        texts += (text for start in starts for text in _unread(start, payload.get("source")))
    else:
        claims = (*(reading.claims if reading else ()), *bookings.standing(bookings.for_job(tx, job_id)))
        texts += (f"{one.source}\n\n{one.quote}" for claim in claims for one in claim.evidence)
    return "\n\n".join(texts)[:MOST_CHARACTERS]


def own_words(tx: sa.Connection, job_id: UUID) -> str:
    """Of a reply that has been read: its body and attachments, without the subject and what it quotes."""
    shown = b"".join(_chunks(tx, job_id, facsimile.FILE))
    return "\n\n".join(part.text for part in Facsimile.model_validate_json(shown).parts) if shown else ""


def of_unread(tx: sa.Connection, which: sa.ColumnElement[bool]) -> Iterator[tuple[UUID, str]]:
    """The start of each of these replies' texts, in one statement. A reply may come twice."""
    start = sa.func.substring(job_files.c.chunk, 1, MOST_CHARACTERS, type_=sa.LargeBinary)
    query = sa.select(jobs.c.id, jobs.c.payload, start).join_from(jobs, job_files)
    query = query.where(which, job_files.c.name.in_((MESSAGE, ORIGINAL)), job_files.c.position == 0)
    for job_id, payload, raw in tx.execute(query.execution_options(yield_per=20)):
        yield job_id, "\n\n".join([payload.get("name", ""), *_unread(raw, payload.get("source"))])


def is_plain(tx: sa.Connection, job_id: UUID) -> bool:
    """Whether `of` sees all of this reply even while it is unread."""
    chunks = _chunks(tx, job_id, ORIGINAL, most=2)
    if _payload(tx, job_id).get("source") != Source.MAIL or len(chunks) != 1:
        return False
    with suppress(*_TOO_BROKEN):
        every_part = _every_part(parts.parse(chunks[0]))
        return all(part.media_type.startswith(("text/", "multipart/")) for part in every_part)
    return False


def _payload(tx: sa.Connection, job_id: UUID) -> dict[str, str]:
    return tx.scalar(sa.select(jobs.c.payload).where(jobs.c.id == job_id)) or {}


def _chunks(tx: sa.Connection, job_id: UUID, name: str, most: int | None = None) -> list[bytes]:
    own = sa.select(job_files.c.chunk).where(job_files.c.job_id == job_id, job_files.c.name == name)
    return list(tx.scalars(own.order_by(job_files.c.position).limit(most)))


def _as_read(shown: Facsimile) -> Iterator[str]:
    yield from (shown.sender_name, shown.quoted)
    for part in shown.parts:
        yield from (part.name, part.text)


def _unread(raw: bytes, source: str | None) -> list[str]:
    # Whatever is too broken to decode is searched as it is.
    with suppress(*_TOO_BROKEN):
        if source == Source.ZENDESK:
            return [json.dumps(json.loads(raw), ensure_ascii=False).replace("\\n", "\n")]
        if source == Source.MAIL:
            return list(_of_mail(raw))
    return [raw.decode(errors="ignore")]


def _of_mail(raw: bytes) -> Iterator[str]:
    for part in _every_part(parts.parse(raw)):
        yield from (headers.value(part.head, "subject"), headers.value(part.head, "from"))
        yield headers.file_name(part.head)
        if part.media_type.startswith("text/"):
            yield html.unescape(decode(part.content(), part.head.get_content_charset()))


def _every_part(part: Part) -> Iterator[Part]:
    yield part
    for child in [parts.parse(part.content())] if part.media_type == "message/rfc822" else part.children():
        yield from _every_part(child)
