"""Put automatic bookings before a person, since what they were read by has been withdrawn."""

from collections.abc import Iterable
from uuid import UUID

import sqlalchemy as sa

from app.jobs.store.tables import jobs
from app.ledger import bookings
from app.reading.doubts import Doubt
from app.reading.model import Reading
from app.reviews import reviews


def send_to_a_person(tx: sa.Connection, job_ids: Iterable[UUID]) -> None:
    """The bookings stand until then. One that a person has seen or corrected is left alone."""
    for job_id in sorted(job_ids):
        review = reviews.for_job(tx, job_id, lock=True)
        automatic = [one for one in bookings.standing(bookings.for_job(tx, job_id)) if not one.booked_by]
        if not automatic or (review and not review.is_open_spot_check):
            continue
        result = tx.execute(sa.select(jobs.c.result).where(jobs.c.id == job_id)).scalar_one()
        _, origin = bookings.get(tx, automatic[0].id)
        assert origin
        if review:
            reviews.withdraw(tx, review.id)
        reviews.add(tx, origin, Reading(**result), asked_because=Doubt.UNLEARNED)
