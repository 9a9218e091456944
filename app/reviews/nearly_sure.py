"""Proposals that pass every check and fall just short of the confidence to book. One key confirms each."""

from uuid import UUID

import sqlalchemy as sa
from pydantic import AwareDatetime, BaseModel, Field

from app.api.paging import Page
from app.deliveries.outbox import Outbox
from app.errors import BadInput
from app.jobs.store.tables import jobs
from app.ledger import amendments, bookings, inquiries, tables
from app.reading.doubts import Doubt
from app.reading.model import Decision, Reading
from app.reviews import resolving, reviews
from app.reviews.resolving import Resolution
from app.reviews.reviews import Review
from app.settings import Settings

MARGIN = 0.15  # below `BOOKING_CONFIDENCE`
_LOOKED_AT = 500  # of the open reviews, oldest first. Each costs the unpacking of its reading.


class Confirmation(BaseModel):
    version: str = Field(description="The `version` of the review that was looked at.")
    seen_at: AwareDatetime | None = Field(None, description="As for a resolution.")


def _is_nearly_sure(settings: Settings) -> sa.ColumnElement[bool]:
    """Of a job."""
    return sa.and_(
        jobs.c.result.contains({"decision": Decision.REVIEW, "passes_checks": True}),
        # A reader that suspects more, such as a legal step, gives that as its doubt instead.
        jobs.c.result["doubts"].contained_by([Doubt.LOW_CONFIDENCE.code]),
        jobs.c.result["confidence"].as_float() >= settings.booking_confidence - MARGIN,
    )


def _ids(settings: Settings) -> sa.Select[UUID]:
    oldest = sa.select(*tables.reviews.c["id", "job_id"]).where(reviews.with_status("open"))
    waiting = oldest.order_by(tables.reviews.c.id).limit(_LOOKED_AT).subquery()
    # A subquery and not a join, for which the planner might read every job.
    its_job = sa.select(_is_nearly_sure(settings)).where(jobs.c.id == waiting.c.job_id).correlate(waiting)
    return sa.select(waiting.c.id).where(its_job.scalar_subquery()).order_by(waiting.c.id)


def count_nearly_sure(tx: sa.Connection, settings: Settings) -> int:
    return tx.execute(sa.select(sa.func.count()).select_from(_ids(settings).subquery())).scalar_one()


def page(tx: sa.Connection, settings: Settings, limit: int, cursor: UUID | None = None) -> Page[Review]:
    """Oldest first."""
    ids = _ids(settings).limit(limit + 1)
    found = tx.scalars(ids.where(ids.selected_columns.id > cursor) if cursor else ids).all()
    return Page[Review].of(reviews.by_id(tx, found), limit, lambda review: review.id)


def confirm(tx: sa.Connection, outbox: Outbox, review_id: UUID, seen: Confirmation, by: str) -> Review:
    """Book the proposal as it is. That never withdraws or replaces a booking."""
    review, _ = reviews.open_one(tx, review_id)
    resolving.refuse_if_changed(review, seen.version)
    if not tx.scalar(sa.select(_is_nearly_sure(outbox.settings)).where(jobs.c.id == review.job_id)):
        raise BadInput("This reply waits for more than a confirmation. Decide it on the desk.")
    if doubt := _doubt_from_the_books(tx, review.reading):
        raise BadInput(doubt.value)
    if _has_newer_entries(tx, review):
        raise BadInput("Something else has been booked on this debt since. Compare the two on the desk.")
    return resolving.resolve(tx, outbox, review_id, Resolution(decision="book", seen_at=seen.seen_at), by)


def _doubt_from_the_books(tx: sa.Connection, reading: Reading) -> Doubt | None:
    """The books have moved on since the reply was checked against them, if only by the row above it."""
    ibans = {claim.inquiry_id or "": claim.iban for claim in reading.claims}
    inquiries.lock(tx, ibans)
    if amendments.has_handed_over(reading.sender, amendments.handovers(tx, ibans)):
        return Doubt.FORMER_HOLDER
    if any(known != iban for one, iban in ibans.items() if iban for known in bookings.last_iban(tx, one)):
        return Doubt.CHANGED_IBAN
    return None


def _has_newer_entries(tx: sa.Connection, review: Review) -> bool:
    """The reply was never compared with those, and may be a copy of one, or older."""
    return any(
        entry.booked_at > review.created_at
        for claim in review.reading.claims
        for entry in bookings.of_the_debt(tx, claim.inquiry_id or "", but=review.job_id)
    )
