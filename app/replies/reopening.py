"""Put a reply that Sortroom booked or ignored by itself before a person after all."""

from uuid import UUID

import sqlalchemy as sa

from app.errors import Conflict, NotFound
from app.jobs.store.tables import jobs
from app.ledger.bookings import Origin
from app.reading.doubts import Doubt
from app.reading.model import Reading
from app.replies.accept import KIND
from app.replies.facsimile import Facsimile
from app.reviews import indexing, reviews
from app.reviews.reviews import Review


def reopen(tx: sa.Connection, job_id: UUID, shown: Facsimile | None) -> Review:
    """Asked twice, it gives the same review."""
    job = tx.execute(jobs.select().where(jobs.c.id == job_id, jobs.c.kind == KIND).with_for_update()).first()
    if not job or not (shown or job.emptied_at) or "decision" not in (job.result or {}):
        raise NotFound(f"Job {job_id} is not a reply that has been read.")
    if job.result.get("letters") or "recut" in job.payload:
        raise Conflict("This file holds several letters. Ask for one of them to be checked.")
    review = reviews.for_job(tx, job_id, lock=True)
    if review and not review.is_open_spot_check:
        return review
    if not job.finished_at:
        raise Conflict("This reply is being read again. Ask once that has ended.")
    if review:
        reviews.withdraw(tx, review.id)
    reading = Reading(**job.result)
    origin = Origin(
        job_id, "", reading.dated or ((shown and shown.date) or job.created_at).date(), job.created_at
    )
    return reviews.get(tx, reviews.add(tx, origin, reading, asked_because=Doubt.REOPENED))[0]


def cancel(tx: sa.Connection, job_id: UUID) -> None:
    """The reply is as it was before someone asked. With no review, there is nothing to do."""
    if not (review := reviews.for_job(tx, job_id, lock=True)):
        return
    if review.resolved_at:
        raise Conflict("Someone has decided this reply meanwhile. Load the page again to see how.")
    if not review.may_be_cancelled:
        raise Conflict("This reply waits for another reason than that someone asked. Decide it on the desk.")
    reviews.withdraw(tx, review.id)
    indexing.follow(tx, job_id)
