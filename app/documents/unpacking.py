"""Read a document's original a stretch at a time, and store its text."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import UUID

import sqlalchemy as sa

from app.documents.tables import leaves
from app.formats import leaves as reader
from app.formats.leaves import Leaf
from app.formats.model import Unread, Unreadable
from app.jobs.attempt import Attempt
from app.jobs.errors import Permanent, Wait
from app.jobs.store import family, files
from app.jobs.store.family import Progress

MAX_CHARACTERS = 100_000_000

_REMEDIES = {
    Unread.UNSUPPORTED: "Its format is not one that can be read. Save it as PDF, DOCX or text.",
    Unread.ILLEGIBLE: "It holds no legible text. If it is a scan, make a sharper one.",
    Unread.NO_TESSERACT: "It needs OCR. Install Tesseract with German and English on the worker, and retry.",
    Unread.PASSWORD: "It is locked with a password. Send a copy without.",
    Unread.ENCRYPTED: "It is encrypted. Send a decrypted copy.",
    Unread.TOO_DEEP: "It is nested too deeply. Unpack it, or save it as PDF or text.",
    Unread.TOO_LARGE: "It is past the limits in docs/documents.md. Split it, or save it as PDF or text.",
}


def store(attempt: Attempt, seconds: float) -> None:
    """Go on from the last leaf that was saved. After `seconds`, raise `Wait`, to give up the slot."""
    job, began = attempt.job, time.monotonic()
    so_far = sa.select(sa.func.count(), sa.func.coalesce(sa.func.max(leaves.c.stop), 0))
    with attempt.db.statements() as connection:
        done, offset = connection.execute(so_far.where(leaves.c.job_id == job.id)).one()
    with TemporaryDirectory(prefix="sortroom-document-") as folder:
        original = Path(folder, "original")
        with original.open("wb") as file:
            file.writelines(files.chunks(attempt.db, job.id))
        try:
            sources = reader.unpack(original, job.payload["name"])
        except Unreadable as refusal:
            raise _no_text(refusal.why) from None
        progress = Progress(done=done, total=sum(source.count for source in sources), unit="pages")
        for batch in reader.batches(sources, skip=done):
            progress.done += len(batch)
            with attempt.transaction() as tx:
                offset = _save(tx, job.id, batch, offset)
                family.report(tx, job.id, progress)
            if progress.done < progress.total and time.monotonic() - began > seconds:
                raise Wait(f"{progress}; making room for other jobs", 0)


def _save(tx: sa.Connection, job_id: UUID, batch: list[Leaf], offset: int) -> int:
    rows = []
    for leaf in batch:
        text = leaf.text or "\n"
        rows.append(
            leaf._asdict() | {"job_id": job_id, "start": offset, "stop": offset + len(text), "text": text}
        )
        offset += len(text)
    if offset > MAX_CHARACTERS:
        raise _no_text(Unread.TOO_LARGE)
    tx.execute(leaves.insert(), rows)
    return offset


def give_up(attempt: Attempt) -> Permanent:
    """For a document without any text. Its leaves go, so that a retry reads it afresh."""
    with attempt.transaction() as tx:
        faults = tx.scalars(
            leaves.delete().where(leaves.c.job_id == attempt.job.id).returning(leaves.c.unread)
        )
        return _no_text(Unread(next(filter(None, faults), Unread.ILLEGIBLE)))


def _no_text(why: Unread) -> Permanent:
    remedy = _REMEDIES.get(why, "It is damaged. Open it, save it again, and send that copy.")
    return Permanent(f"The document cannot be read. {remedy}")
