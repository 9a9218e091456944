"""What a sender's last letters looked like."""

import json
from uuid import UUID

import sqlalchemy as sa

from app.jobs.store.tables import job_files
from app.ledger.layouts import OUTLINE
from app.ledger.tables import bookings
from app.reading.layouts.layout import Outline
from app.replies.tables import replies

MOST = 6

_LATEST = (
    sa.select(replies.c.job_id)
    .where(replies.c.sender == sa.bindparam("sender"))
    .order_by(replies.c.job_id.desc())
    .limit(MOST)
)
_OUTLINES = sa.select(job_files.c.chunk).where(
    job_files.c.job_id == sa.any_(sa.func.array(_LATEST.scalar_subquery())),
    job_files.c.job_id != sa.bindparam("job_id"),
    job_files.c.name == OUTLINE,
    sa.exists().where(bookings.c.job_id == job_files.c.job_id),
)


def booked_from(tx: sa.Connection, sender: str, job_id: UUID) -> list[Outline]:
    """Among its latest replies, but for this one."""
    return [json.loads(chunk) for chunk in tx.scalars(_OUTLINES, {"sender": sender, "job_id": job_id})]
