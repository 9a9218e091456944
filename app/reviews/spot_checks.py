"""A share of the automatic bookings is also shown to a person, so that an office knows its error rate."""

from random import Random
from uuid import UUID

import sqlalchemy as sa
from pydantic import BaseModel, Field

from app.intervals import wilson
from app.ledger import tables
from app.reviews import reviews


class SpotCheckReport(BaseModel):
    waiting: int
    checked: int
    wrong: int = Field(description="Of those: a person changed the kind, inquiry, total or currency.")
    at_least: float = Field(description="The error rate lies between these two, with 95% confidence.")
    at_most: float


def is_drawn(job_id: UUID, share: float) -> bool:
    """The same for every reading of a reply."""
    return Random(job_id.int).random() < share


def note_correction(tx: sa.Connection, job_id: UUID, by: str, *, was_right: bool) -> None:
    """A correction in the client's file settles a check that still waits."""
    review = reviews.for_job(tx, job_id, lock=True)
    if review and review.is_open_spot_check:
        reviews.close(tx, review.id, review.reading, by, was_right=was_right)


def report(tx: sa.Connection) -> SpotCheckReport:
    was_right, count = tables.reviews.c.was_right, sa.func.count()
    counts = sa.select(count.filter(was_right.is_(None)), sa.func.count(was_right), count.filter(~was_right))
    waiting, checked, wrong = tx.execute(counts.where(tables.reviews.c.is_spot_check)).one()
    at_least, at_most = wilson(wrong, checked)
    return SpotCheckReport(waiting=waiting, checked=checked, wrong=wrong, at_least=at_least, at_most=at_most)
