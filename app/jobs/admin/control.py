"""What an operator can see and do: list, retry, cancel and reschedule jobs, pause kinds, list workers."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any
from uuid import UUID

import sqlalchemy as sa
from pydantic import BaseModel
from sqlalchemy.dialects.postgresql import JSONB, insert

from app.api.paging import PAGE_SIZE, Page
from app.errors import BadInput, Conflict, NotFound
from app.jobs.shutdown import State
from app.jobs.states import OPEN, WAITING, Status
from app.jobs.store import family, outages
from app.jobs.store.family import Progress
from app.jobs.store.leases import LEASE
from app.jobs.store.tables import job_events, jobs, paused_kinds, workers


class Event(BaseModel):
    at: datetime
    status: Status
    note: str | None


class JobView(BaseModel):
    id: UUID
    kind: str
    lane: str | None
    status: Status
    note: str | None
    priority: int
    attempts: int
    crashes: int
    created_at: datetime
    scheduled_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    emptied_at: datetime | None
    stages: dict[str, datetime] | None
    error: str | None
    result: Any
    progress: Progress | None = None
    events: list[Event] = []


class Pause(BaseModel):
    kind: str
    paused_at: datetime
    paused_by: str


class WorkerView(BaseModel):
    id: UUID
    host: str
    pid: int
    slots: int
    lanes: list[str] | None
    running: int
    memory_bytes: int
    shutdown: State
    started_at: datetime
    seen_at: datetime


_VIEW = sa.select(
    *(jobs.c[name] for name in JobView.model_fields if name in jobs.c and name != "result"),
    # A reply that has run again since a person decided it shows that decision.
    sa.func.shown_result(jobs.table_valued(), type_=JSONB).label("result"),
)


def _views(tx: sa.Connection, query: sa.Select[*tuple[Any, ...]]) -> list[JobView]:
    rows = tx.execute(query).mappings().all()
    events = defaultdict(list)
    of_these = job_events.select().where(job_events.c.job_id.in_([row["id"] for row in rows]))
    for event in tx.execute(of_these.order_by(job_events.c.id)).mappings():
        events[event["job_id"]].append(Event(**event))
    views = [JobView(**row, events=events[row["id"]]) for row in rows]
    for job in views:
        if job.progress and job.status is Status.SCHEDULED:
            job.note = family.note(tx, job.id, job.progress) or job.note
        elif job.progress and job.status not in OPEN:
            job.progress.expected_finish = None
    return views


def matching(kind: str | None, status: Status | None) -> sa.ColumnElement[bool]:
    if status is Status.RECEIVED:  # no job stays in it, and so it has no index
        return sa.false()
    # The status is spelt out, since the planner picks a partial index only for a value that it can see.
    return sa.and_(
        jobs.c.parent_id.is_(None),
        jobs.c.kind == kind if kind else sa.true(),
        jobs.c.status == sa.literal(status.value, literal_execute=True) if status else sa.true(),
    )


def get(tx: sa.Connection, job_id: UUID) -> JobView:
    for job in _views(tx, _VIEW.where(jobs.c.id == job_id)):
        return job
    raise NotFound(f"There is no job {job_id}. Take an id from the list of jobs.")


def newest(
    tx: sa.Connection,
    *,
    kind: str | None = None,
    status: Status | None = None,
    limit: int = PAGE_SIZE,
    cursor: UUID | None = None,
) -> Page[JobView]:
    query = _VIEW.where(matching(kind, status), jobs.c.id < cursor if cursor else sa.true())
    found = _views(tx, query.order_by(jobs.c.id.desc()).limit(limit + 1))
    return Page[JobView].of(found, limit, lambda job: job.id)


def _change(tx: sa.Connection, job_id: UUID, update: sa.Update, refusal: str) -> JobView:
    changed = tx.execute(update.where(jobs.c.id == job_id)).rowcount
    job = get(tx, job_id)
    if not changed and job.emptied_at:
        raise Conflict(f"The input of job {job_id} has been removed, so it cannot run. Send it in anew.")
    if not changed:
        raise Conflict(f"Job {job_id} is {job.status}. {refusal}")
    return job


def afresh(note: str) -> sa.Update:
    """Queues the jobs that it is narrowed to with a clean slate, if not queued, running or emptied."""
    now = sa.func.now()
    clean_slate = {"attempts": 0, "crashes": 0, "error": None, "finished_at": None}
    return (
        jobs.update()
        .where(jobs.c.status.not_in((Status.QUEUED, Status.PROCESSING)), jobs.c.emptied_at.is_(None))
        .values(status=Status.QUEUED, note=note, enqueued_at=now, scheduled_at=now, **clean_slate)
    )


def retry(tx: sa.Connection, job_id: UUID, by: str) -> JobView:
    """Run a finished job again, or a scheduled one now. Of its parts, those that are unfinished."""
    job = _change(tx, job_id, afresh(f"retried by {by}"), "Wait for it to end, or cancel it first.")
    _retry_parts(tx, [job_id], by)
    outages.probe_now(tx, {job.lane})
    return job


def _retry_parts(tx: sa.Connection, parents: Sequence[UUID], by: str) -> None:
    of_these = jobs.c.parent_id == sa.any_(sa.literal(parents, sa.ARRAY(sa.Uuid)))
    tx.execute(afresh(f"retried by {by}").where(of_these, jobs.c.status != Status.COMPLETED))


def retry_all(tx: sa.Connection, by: str, *, kind: str | None, status: Status) -> int:
    if status in (Status.QUEUED, Status.PROCESSING):
        raise BadInput(f"A job that is {status} needs no retry. Choose a final status, or scheduled.")
    these = afresh(f"retried by {by}").where(matching(kind, status))
    retried = tx.execute(these.returning(jobs.c.id, jobs.c.lane)).all()
    _retry_parts(tx, [job.id for job in retried], by)
    outages.probe_now(tx, {job.lane for job in retried})
    return len(retried)


def cancel(tx: sa.Connection, job_id: UUID, by: str) -> JobView:
    """A running job loses its lease, so it writes nothing more; its worker stops it within a second."""
    update = jobs.update().where(jobs.c.status.in_(OPEN)).values(status=Status.CANCELLED)
    update = update.values(
        note=f"cancelled by {by}", finished_at=sa.func.now(), lease=None, lease_ends_at=None
    )
    job = _change(tx, job_id, update, "Only a waiting or running job can be cancelled.")
    tx.execute(update.where(jobs.c.parent_id == job_id))
    return job


def reschedule(
    tx: sa.Connection, job_id: UUID, by: str, *, priority: int | None = None, at: datetime | None = None
) -> JobView:
    update = jobs.update().where(jobs.c.status.in_(WAITING))
    update = update.values(priority=jobs.c.priority if priority is None else priority)
    if at:
        update = update.values(status=Status.SCHEDULED, scheduled_at=at, note=f"rescheduled by {by}")
    job = _change(tx, job_id, update, "Only a waiting job can be rescheduled.")
    tx.execute(update.where(jobs.c.parent_id == job_id))
    return job


def _check_kind(kind: str, known: Collection[str]) -> None:
    if kind not in known:
        raise NotFound(f"There is no such kind of job. Choose one of: {', '.join(known)}.")


def pause(tx: sa.Connection, kind: str, by: str, *, known: Collection[str]) -> None:
    """No job of this kind is claimed until it is resumed. Running ones finish, and new ones are accepted."""
    _check_kind(kind, known)
    tx.execute(insert(paused_kinds).values(kind=kind, paused_by=by).on_conflict_do_nothing())


def resume(tx: sa.Connection, kind: str, *, known: Collection[str]) -> None:
    _check_kind(kind, known)
    tx.execute(paused_kinds.delete().where(paused_kinds.c.kind == kind))


def pauses(tx: sa.Connection) -> list[Pause]:
    return [
        Pause(**row) for row in tx.execute(paused_kinds.select().order_by(paused_kinds.c.kind)).mappings()
    ]


def live_workers(tx: sa.Connection) -> list[WorkerView]:
    alive = workers.select().where(workers.c.seen_at > sa.func.now() - LEASE).order_by(workers.c.started_at)
    return [WorkerView(**row) for row in tx.execute(alive).mappings()]
