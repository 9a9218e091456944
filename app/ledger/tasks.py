"""Replies that book nothing, but leave the office something to do. Deciding the review does not close one."""

from collections.abc import Collection, Mapping
from datetime import datetime
from uuid import UUID

import sqlalchemy as sa
from pydantic import BaseModel
from sqlalchemy.dialects.postgresql import insert

from app.api.paging import Page
from app.errors import Conflict, NotFound
from app.jobs.store.tables import jobs
from app.ledger.tables import inquiries, tasks
from app.reading.doubts import is_only_a_guess
from app.reading.model import Kind, Reading

KINDS = (Kind.QUESTION, Kind.BOUNCE, Kind.HANDED_OVER, Kind.COUNTER_OFFER)

_IS_OPEN = tasks.c.closed_at.is_(None)
_ORDER = (tasks.c.job_id, tasks.c.id)
_TASKS = (
    sa.select(tasks, *inquiries.c["client", "client_name", "creditor_name"])
    .join(inquiries)
    .where(inquiries.c.removed_at.is_(None))
)


class Task(BaseModel):
    id: UUID
    kind: Kind
    job_id: UUID
    inquiry_id: str
    client: str
    client_name: str
    creditor_name: str
    opened_at: datetime
    closed_at: datetime | None
    closed_by: str | None
    note: str | None


def follow(tx: sa.Connection, job_id: UUID, reading: Reading | None) -> None:
    """Bring a reply's open tasks in step with what it is now taken to say."""
    claims = reading.claims if reading and not is_only_a_guess(reading) else []
    said = {(one.inquiry_id, str(reading.kind_of(one))) for one in claims if reading and one.inquiry_id}
    wanted = sorted(one for one in said if one[1] in KINDS)
    is_wanted = sa.tuple_(tasks.c.inquiry_id, tasks.c.kind).in_(wanted)
    tx.execute(tasks.delete().where(tasks.c.job_id == job_id, _IS_OPEN, ~is_wanted))
    for inquiry_id, kind in wanted:
        task = sa.select(jobs.c.id, inquiries.c.id, sa.literal(kind), jobs.c.created_at)
        task = task.join_from(jobs, inquiries, inquiries.c.id == inquiry_id).where(jobs.c.id == job_id)
        columns = ["job_id", "inquiry_id", "kind", "opened_at"]
        tx.execute(insert(tasks).from_select(columns, task).on_conflict_do_nothing())


def _fetch(tx: sa.Connection, *conditions: sa.ColumnElement[bool], limit: int | None = None) -> list[Task]:
    rows = tx.execute(_TASKS.where(*conditions).order_by(*_ORDER).limit(limit))
    return [Task(**row) for row in rows.mappings()]


def of(tx: sa.Connection, inquiry_ids: Collection[str]) -> list[Task]:
    """Closed ones too, oldest first."""
    return _fetch(tx, tasks.c.inquiry_id.in_(inquiry_ids))


def page(tx: sa.Connection, limit: int, cursor: UUID | None = None) -> Page[Task]:
    """The open ones, oldest first."""
    last = tasks.alias()
    place = sa.select(last.c.job_id, last.c.id).where(last.c.id == cursor).scalar_subquery()
    found = _fetch(tx, _IS_OPEN, sa.tuple_(*_ORDER) > place if cursor else sa.true(), limit=limit + 1)
    return Page[Task].of(found, limit, lambda task: task.id)


def count(tx: sa.Connection) -> int:
    removed = sa.select(inquiries.c.id).where(inquiries.c.removed_at.is_not(None))
    return tx.execute(
        sa.select(sa.func.count()).where(_IS_OPEN, tasks.c.inquiry_id.not_in(removed))
    ).scalar_one()


def close(tx: sa.Connection, task_id: UUID, by: str, note: str | None = None) -> Task:
    closed = {"closed_at": sa.func.now(), "closed_by": by, "note": note or None}
    return _change(tx, task_id, _IS_OPEN, closed, "This task is closed already.")


def reopen(tx: sa.Connection, task_id: UUID) -> Task:
    return _change(
        tx, task_id, ~_IS_OPEN, {"closed_at": None, "closed_by": None}, "This task is open already."
    )


def _change(
    tx: sa.Connection, task_id: UUID, may: sa.ColumnElement[bool], values: Mapping[str, object], refusal: str
) -> Task:
    changed = tx.execute(tasks.update().where(tasks.c.id == task_id, may).values(**values)).rowcount
    for task in _fetch(tx, tasks.c.id == task_id):
        if not changed:
            raise Conflict(refusal)
        return task
    raise NotFound("There is no such task. Take an id from the list of tasks.")
