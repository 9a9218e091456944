"""A file that holds several letters. Each becomes a job with its own pages, and the file's job lists them.

The file's payload has its `letters`, and each letter's names its `file`.
"""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import UUID

import sqlalchemy as sa
import structlog

from app.db import storable_json
from app.deliveries.outbox import Outbox
from app.formats import cutting
from app.formats.cutting import Cutting
from app.formats.model import Mail, Unreadable
from app.jobs.admin import control
from app.jobs.attempt import Attempt
from app.jobs.errors import Wait
from app.jobs.queue import ORIGINAL, enqueue
from app.jobs.states import OPEN, Status
from app.jobs.store import family, files
from app.jobs.store.family import Progress
from app.jobs.store.leases import Job
from app.jobs.store.tables import jobs
from app.ledger import bookings
from app.reading.decide import give_up
from app.reading.doubts import Doubt
from app.reading.model import Reading
from app.reading.splitting import post
from app.reading.splitting.boundaries import Start
from app.replies import originals, page_texts, regrouping, removal
from app.replies.accept import KIND, Source
from app.reviews import reviews

_LONGEST_NAP_SECONDS = 60

log = structlog.get_logger()


def is_cut(job: Job) -> bool:
    return "letters" in job.payload and "recut" not in job.payload


def cut(attempt: Attempt, outbox: Outbox, mail: Mail, ticket_id: str | None) -> bool:
    """Where a person has said, or else where the pages show. False if that was needed, and failed."""
    job = attempt.job
    try:
        starts = _starts(job, mail)
    except Exception as error:
        log.error("the splitter raised, so a person reads this reply", job_id=str(job.id), exc_info=error)
        return False
    if "recut" not in job.payload and (not starts or _is_in_the_books(attempt)):
        return True
    with suppress(Unreadable):
        if starts:
            _cut(attempt, outbox, mail, starts, ticket_id)
            return True
    with attempt.transaction() as tx:
        _store_payload(tx, job)
    return False


def _starts(job: Job, mail: Mail) -> list[Start]:
    if recut := job.payload.get("recut"):
        return [Start(page) for page in recut["starts"] if page <= len(cutting.leaves_of(mail))]
    return post.starts(mail) if job.payload.get("depth", 0) < post.MOST_DEPTH else []


def _is_in_the_books(attempt: Attempt) -> bool:
    with attempt.db.statements() as connection:
        review = reviews.for_job(connection, attempt.job.id)
        return bool(bookings.for_job(connection, attempt.job.id) or (review and review.resolved_at))


def _store_payload(tx: sa.Connection, job: Job) -> None:
    """What a person had asked for has been dealt with."""
    job.payload.pop("recut", None)
    payload = sa.cast(sa.literal(storable_json(job.payload)), jobs.c.payload.type)
    tx.execute(jobs.update().where(jobs.c.id == job.id).values(payload=payload))


def _cut(attempt: Attempt, outbox: Outbox, mail: Mail, found: Sequence[Start], ticket_id: str | None) -> None:
    """A letter that has the same pages as before keeps its job."""
    job, spans = attempt.job, cutting.spans([one.page for one in found], len(cutting.leaves_of(mail)))
    before = {
        range(one["pages"][0], one["pages"][-1] + 1): one["job_id"] for one in job.payload.get("letters", ())
    }
    new = [pages for pages in spans if pages not in before]
    strays = {one.page for one in found if one.is_stray}
    with TemporaryDirectory() as folder:
        made = cutting.cut(
            originals.raw(attempt.db, job.id), job.payload.get("name", ""), mail, new, Path(folder)
        )
        with attempt.transaction() as tx:
            by = job.payload.get("recut", {}).get("by", "")
            if "letters" not in job.payload:
                regrouping.withdraw(tx, outbox, job.id, by)
            for pages in before.keys() - spans:
                regrouping.replace(tx, outbox, UUID(before[pages]), by)
            ids = before | {
                pages: str(_add(tx, job, one, ticket_id, is_stray=pages[0] in strays))
                for pages, one in zip(new, made, strict=True)
            }
            job.payload["letters"] = [{"job_id": ids[pages], "pages": list(pages)} for pages in spans]
            job.payload["cover"] = post.cover(mail).model_dump(mode="json", exclude_defaults=True)
            _store_payload(tx, job)


def _add(tx: sa.Connection, file: Job, letter: Cutting, ticket_id: str | None, *, is_stray: bool) -> UUID:
    payload: dict[str, Any] = {
        "source": Source.LETTER.value,
        "name": letter.name,
        "file": str(file.id),
        "depth": file.payload.get("depth", 0) + 1 if letter.is_a_mail else post.MOST_DEPTH,
        "is_stray": is_stray,
        "is_a_mail": letter.is_a_mail,
        "ticket_id": ticket_id,
    }
    job_id = enqueue(tx, KIND, payload).job_id
    with letter.path.open("rb") as content:
        files.write(tx, job_id, ORIGINAL, content)
    for key, page in letter.scanned.items():
        page_texts.write(tx, job_id, key, page)
    return job_id


def oversee(attempt: Attempt) -> None:
    """Wait until each letter has been read, and end with their readings."""
    job = attempt.job
    pages = {UUID(one["job_id"]): one["pages"] for one in job.payload["letters"]}
    with attempt.transaction() as tx:
        own = sa.select(jobs.c.id, jobs.c.status, jobs.c.result).where(removal.among(jobs.c.id, pages))
        rows = {row.id: row for row in tx.execute(own)}
        waiting = sum(row.status in OPEN for row in rows.values())
        progress = Progress(done=len(pages) - waiting, total=len(pages), unit="letters")
        family.report(tx, job.id, progress)
        if not waiting:
            letters = [_reading(rows[one].result, one, pages[one]) for one in pages if one in rows]
            cover = Reading(**job.payload["cover"])
            attempt.finish((post.combined(cover, letters) if letters else cover).model_dump(mode="json"))
    if waiting:
        # Each letter wakes it. Should that miss, the nap adds a tenth to the time so far.
        age = (datetime.now(UTC) - job.enqueued_at).total_seconds()
        raise Wait(f"{progress}, so it waits", min(max(age / 10, 1), _LONGEST_NAP_SECONDS))


def _reading(result: dict[str, Any] | None, job_id: UUID, pages: list[int]) -> Reading:
    """A letter whose job has failed has none."""
    reading = Reading(**result) if result else give_up(Mail(), Doubt.UNREADABLE)
    return reading.model_copy(update={"job_id": job_id, "pages": pages})


def wake_file(tx: sa.Connection, letter: Job) -> None:
    """So that its result has this letter's new reading. This waits for no lock."""
    if file_id := letter.payload.get("file"):
        at_rest = jobs.c.status.in_((Status.SCHEDULED, Status.COMPLETED))
        free = sa.select(jobs.c.id).where(jobs.c.id == UUID(file_id), at_rest)
        free = free.with_for_update(key_share=True, skip_locked=True)
        tx.execute(control.afresh("one of its letters was read").where(jobs.c.id == free.scalar_subquery()))
