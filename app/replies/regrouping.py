"""A person splits a letter in two, or joins it to the one before. A worker then cuts the file anew."""

from typing import Any
from uuid import UUID

import sqlalchemy as sa
from pydantic import BaseModel, Field

from app.deliveries.outbox import Outbox
from app.errors import BadInput, Conflict, NotFound
from app.formats.mail.quoting import states_an_amount
from app.jobs.admin import control
from app.jobs.states import Status
from app.jobs.store.tables import job_files, jobs
from app.ledger import announcing, bookings, inquiries, tables, tasks
from app.ledger.record_tables import proposals
from app.reading.matching.keys import compact
from app.replies import facsimile, removal
from app.replies.accept import KIND
from app.replies.tables import replies
from app.reviews import reviews


class Join(BaseModel):
    withdraw: bool = Field(False, description="Needed where these letters have booked something.")


class Split(Join):
    page: int = Field(ge=2, le=10_000, description="The page of this letter on which another begins.")


class Place(BaseModel):
    """Where a letter stands in the file that brought it."""

    file: UUID
    pages: list[int]
    before: UUID | None  # The letter that it can be joined to. Whole mails stay apart.


def place_of(tx: sa.Connection, job_id: UUID) -> Place | None:
    """None if it came by itself, or if its file has been removed."""
    file_id = tx.scalar(sa.select(jobs.c.payload["file"].astext).where(jobs.c.id == job_id))
    letters = _letters(tx, UUID(file_id)) if file_id else {}
    if job_id not in letters:
        return None
    before = dict(zip(list(letters)[1:], letters, strict=False)).get(job_id)
    has_a_mail = sa.exists().where(
        jobs.c.id.in_([job_id, before or job_id]), jobs.c.payload.contains({"is_a_mail": True})
    )
    return Place(
        file=file_id, pages=letters[job_id], before=None if tx.scalar(sa.select(has_a_mail)) else before
    )


def _letters(tx: sa.Connection, file_id: UUID) -> dict[UUID, list[int]]:
    listed = tx.scalar(sa.select(jobs.c.payload["letters"]).where(jobs.c.id == file_id))
    return {UUID(one["job_id"]): one["pages"] for one in listed or ()}


def split(tx: sa.Connection, job_id: UUID, wanted: Split, shown: facsimile.Facsimile | None, by: str) -> UUID:
    """Gives the job that will list the letters."""
    if shown is None:
        raise NotFound(f"Job {job_id} is not a letter that has been read and is still stored.")
    if wanted.page > shown.page_count:
        raise BadInput(
            f"page: this letter has {shown.page_count}. Name the page on which the next one begins."
        )
    own_words, step = (
        shown.parts[0].text,
        tx.scalar(sa.select(jobs.c.result["urgent"]["quote"].astext).where(jobs.c.id == job_id)),
    )
    if states_an_amount(own_words) or (step and compact(step) in compact(own_words)):
        raise Conflict(
            "The mail's own words state an amount or a legal step, which a split would lose. Decide it whole."
        )
    place = _locked_place(tx, job_id)
    if place and len(place.pages) >= wanted.page:
        starts = {*(pages[0] for pages in _letters(tx, place.file).values()), place.pages[wanted.page - 1]}
        return _ask(tx, place.file, starts, [job_id], wanted, by)
    return _ask(tx, job_id, {1, wanted.page}, [job_id], wanted, by)


def join(tx: sa.Connection, job_id: UUID, wanted: Join, by: str) -> UUID:
    """Gives the job that lists the letters."""
    place = _locked_place(tx, job_id)
    if not (place and place.before):
        raise Conflict("Only pages can be joined, to the letter before them in a file that is still stored.")
    starts = {pages[0] for pages in _letters(tx, place.file).values()} - {place.pages[0]}
    return _ask(tx, place.file, starts, [place.before, job_id], wanted, by)


def _locked_place(tx: sa.Connection, job_id: UUID) -> Place | None:
    if place := place_of(tx, job_id):
        tx.execute(sa.select(jobs.c.id).where(jobs.c.id == place.file).with_for_update(key_share=True))
    return place and place_of(tx, job_id)


def _ask(
    tx: sa.Connection, file_id: UUID, starts: set[int], changed: list[UUID], wanted: Join, by: str
) -> UUID:
    if any(_letters(tx, one) for one in changed):
        raise Conflict("One of these holds several letters itself. Open it, and change those.")
    if not wanted.withdraw and any(bookings.standing(bookings.for_job(tx, one)) for one in changed):
        raise Conflict(
            "What these pages have booked would be withdrawn, and read anew. Set `withdraw` to go on."
        )
    recut: dict[str, Any] = {"recut": {"starts": sorted(starts), "by": by}}
    is_free = (jobs.c.status != Status.PROCESSING) & ~jobs.c.payload.has_key("recut")
    file = jobs.update().where(jobs.c.id == file_id, jobs.c.kind == KIND, is_free)
    if not tx.execute(file.values(payload=jobs.c.payload.concat(recut))).rowcount:
        raise Conflict("This file is being read or cut just now. Try again in a moment.")
    tx.execute(control.afresh(f"cut anew by {by}").where(jobs.c.id == file_id))
    return file_id


def withdraw(tx: sa.Connection, outbox: Outbox, job_id: UUID, by: str) -> None:
    """All that came of reading it as one letter."""
    if review := reviews.for_job(tx, job_id, lock=True):
        reviews.withdraw(tx, review.id)
    inquiries.lock(tx, {entry.inquiry_id for entry in bookings.for_job(tx, job_id)})
    standing = bookings.standing(bookings.for_job(tx, job_id))
    announcing.mirror(
        tx, outbox, [bookings.reverse(tx, one, by, bookings.REGROUPED, back_to=None) for one in standing]
    )
    tasks.discard(tx, job_id)
    for table in (replies, proposals):
        tx.execute(table.delete().where(table.c.job_id == job_id))
    shown = (job_files.c.name == facsimile.FILE) | job_files.c.name.startswith(facsimile.IMAGE)
    tx.execute(job_files.delete().where(job_files.c.job_id == job_id, shown))


def replace(tx: sa.Connection, outbox: Outbox, job_id: UUID, by: str) -> None:
    """Other letters have its pages now. Its job stays only where a booking or a task points to it."""
    withdraw(tx, outbox, job_id, by)
    has_a_task = tx.scalar(sa.select(sa.exists().where(tables.tasks.c.job_id == job_id)))
    is_filed = has_a_task or bookings.for_job(tx, job_id)
    (removal.empty if is_filed else removal.remove)(tx, [job_id], spares_files=True)
