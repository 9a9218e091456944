"""What a person's decision or correction teaches, and what it shows to have been learned wrongly."""

from collections.abc import Sequence
from uuid import UUID

import sqlalchemy as sa

from app.jobs.store.tables import jobs
from app.ledger import bookings
from app.ledger.bookings import Booking
from app.reading.doubts import Doubt
from app.reading.matching import keys
from app.reading.model import Claim, Inquiry, Reading
from app.reviews import layouts, learning, rematching, spot_checks
from app.reviews.reviews import Review


def decided(tx: sa.Connection, review: Review, booked: Sequence[Claim], withdrawn: Sequence[str]) -> None:
    """`withdrawn` are the inquiries on which the reply had been booked, and no longer is."""
    reading = review.reading
    for inquiry_id in withdrawn:
        learning.refute(tx, reading, inquiry_id)
    if reading.layout_id and Doubt.FORM_CHANGED.code not in reading.doubts and (booked or withdrawn):
        proposed, wanted = ({_gist(one) for one in own} for own in (reading.claims, booked))
        if proposed != wanted:
            layouts.refute(tx, reading.layout_id)


def booked_on_one(
    tx: sa.Connection, review: Review, claim: Claim, inquiry: Inquiry, by: str, before: Booking | None
) -> None:
    """`before` is what the reply had booked on that inquiry."""
    is_a_correction = before is not None and _gist(before) != _gist(claim)
    if sender := keys.organisation(review.reading.sender):
        # Two decisions at once must find each other.
        tx.execute(sa.select(sa.func.pg_advisory_xact_lock(sa.func.hashtext(f"sortroom.teaching {sender}"))))
        learning.learn(tx, review.id, review.reading, inquiry, by)
        if layouts.learn(tx, review.id, review.reading, claim, by, is_a_correction=is_a_correction):
            rematching.queue_unsure(tx, review.reading.sender)
    rematching.queue_alike(tx, review.reading)


def undone(tx: sa.Connection, review_id: UUID) -> None:
    learning.forget(tx, review_id)
    layouts.forget(tx, review_id)


def corrected(tx: sa.Connection, wrong: Booking, entry: Booking, by: str) -> None:
    """In the client's file, `entry` has replaced or withdrawn a booking."""
    if wrong.booked_by or not wrong.job_id:
        return
    was_right = entry.currency == wrong.currency and _gist(entry) == _gist(wrong)
    spot_checks.note_correction(tx, wrong.job_id, by, was_right=was_right)
    result = tx.scalar(sa.select(jobs.c.result).where(jobs.c.id == wrong.job_id))
    if was_right or "decision" not in (result or {}):
        return
    reading = Reading(**result)
    if reading.layout_id:
        layouts.refute(tx, reading.layout_id)
    if entry.kind is None:
        learning.refute(tx, reading, wrong.inquiry_id)


def _gist(said: Booking | Claim) -> object:
    return bookings.gist(said.kind, said.total)
