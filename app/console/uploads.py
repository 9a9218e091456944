"""What has become of uploaded files by now, for the upload page to show beside each."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Annotated
from uuid import UUID

import sqlalchemy as sa
from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse

from app.api.context import Ctx
from app.console.pages import render
from app.errors import NotFound
from app.jobs.admin import control
from app.jobs.admin.control import JobView
from app.jobs.states import OPEN
from app.ledger import bookings
from app.reading.model import Decision, Reading
from app.replies import contents
from app.replies.tables import Outcome
from app.reviews import reviews

MOST_AT_ONCE = 10
_GONE = "gone"

router = APIRouter()


@dataclass(frozen=True)
class Fate:
    states: Counter[str]
    """Job statuses and outcomes, with the number of the file's letters that have each."""
    link: str = ""
    reasons: list[str] = field(default_factory=list)
    job: JobView | None = None

    @property
    def is_being_read(self) -> bool:
        return not self.states.keys().isdisjoint(OPEN)


@router.get("/upload/fates")
def fates(
    ctx: Ctx, request: Request, job: Annotated[list[UUID], Query(max_length=MOST_AT_ONCE)]
) -> HTMLResponse:
    with ctx.db.statements() as connection:
        found = {job_id: _fate(connection, job_id) for job_id in job}
    return render(request, "fates.html", fates=found)


def _fate(tx: sa.Connection, job_id: UUID) -> Fate:
    """A job's result is what Sortroom made of it then. A person may have had their say since."""
    try:
        job = control.get(tx, job_id)
    except NotFound:
        return Fate(Counter([_GONE]))
    if job.status in OPEN or "decision" not in (job.result or {}):
        return Fate(Counter([job.status]), f"/jobs/{job_id}", job=job)
    reading, review = Reading(**job.result), reviews.for_job(tx, job_id)
    if reading.letters:
        return _of_several(tx, job)
    if review and not (review.resolved_at or review.is_spot_check):
        return Fate(Counter([Outcome.WAITING]), f"/reviews/{review.id}", review.reading.reasons)
    entries = bookings.for_job(tx, job_id)
    if review and review.resolved_at:
        state: str = Outcome.DECIDED
    elif entries:
        state = Outcome.BOOKED if bookings.standing(entries) else "withdrawn"
    elif reading.copy_of:
        state = "copy"
    else:
        state = Outcome.IGNORED if reading.decision is Decision.IGNORE else _GONE
    return Fate(Counter([state]), f"/mail/{job_id}")


def _of_several(tx: sa.Connection, file: JobView) -> Fate:
    letters = contents.of(tx, file.id).letters
    states = Counter[str](one.status if one.status in OPEN else one.outcome or one.status for one in letters)
    waiting = (one.reading for one in letters if one.reading and one.outcome is Outcome.WAITING)
    reasons = dict.fromkeys(reason for reading in waiting for reason in reading.reasons)
    return Fate(states, f"/mail/{file.id}", list(reasons), file)
