"""A job may have parts: jobs with a time-out and attempts of their own, which it stands for in every list.

Whoever changes both locks the parent's row first.
"""

from datetime import datetime
from uuid import UUID

import sqlalchemy as sa
from pydantic import BaseModel

from app.jobs.states import OPEN, Status
from app.jobs.store.tables import jobs


class Progress(BaseModel):
    done: int
    total: int
    unit: str
    expected_finish: datetime | None = None

    def __str__(self) -> str:
        return f"{self.done} of {self.total} {self.unit} done"


def lock(tx: sa.Connection, parent_id: UUID) -> int:
    """Have a job and its parts to oneself until the transaction ends. Returns the job's priority."""
    row = sa.select(jobs.c.priority).where(jobs.c.id == parent_id).with_for_update(key_share=True)
    priority: int = tx.execute(row).scalar_one()
    return priority


def report(tx: sa.Connection, job_id: UUID, progress: Progress) -> None:
    tx.execute(jobs.update().where(jobs.c.id == job_id).values(progress=progress.model_dump(mode="json")))


def unfinished(tx: sa.Connection, parent_id: UUID) -> list[sa.Row[UUID, str, str | None]]:
    """The id, status and note of each part that has not completed."""
    parts = sa.select(jobs.c.id, jobs.c.status, jobs.c.note).where(jobs.c.parent_id == parent_id)
    return list(tx.execute(parts.where(jobs.c.status != Status.COMPLETED).order_by(jobs.c.scheduled_at)))


def wake(tx: sa.Connection, parent_id: UUID) -> None:
    """Queue a job that waits for its parts. This waits for no lock and may miss, so a parent also polls."""
    waiting = sa.select(jobs.c.id).where(jobs.c.id == parent_id, jobs.c.status == Status.SCHEDULED)
    free = waiting.with_for_update(key_share=True, skip_locked=True).scalar_subquery()
    tx.execute(
        jobs.update()
        .where(jobs.c.id == free)
        .values(status=Status.QUEUED, note=None, scheduled_at=sa.func.now())
    )


def note(tx: sa.Connection, parent_id: UUID, progress: Progress) -> str | None:
    """How far the parts are, and what the next one waits for. None if no part is open."""
    parts = [part for part in unfinished(tx, parent_id) if part.status in OPEN]
    waits = [part.note for part in parts if part.status == Status.SCHEDULED and part.note]
    return "; ".join([str(progress), *waits[:1]]) if parts else None
