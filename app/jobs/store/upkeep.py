"""What the poller does to the queue, and what it needs to know of it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

import sqlalchemy as sa

from app.jobs.attempt import JobKind
from app.jobs.errors import Wait
from app.jobs.states import Status
from app.jobs.store import leases
from app.jobs.store.leases import Job
from app.jobs.store.tables import jobs
from app.jobs.worker import outcomes

# In batches, so that a wave of due jobs holds few locks, and the first can start before the last is moved.
_RELEASE_DUE = sa.text("""
    UPDATE jobs SET status = 'queued', note = NULL
    WHERE id = ANY(ARRAY(
        SELECT id FROM jobs WHERE status = 'scheduled' AND scheduled_at <= now()
        ORDER BY scheduled_at LIMIT 1000 FOR NO KEY UPDATE SKIP LOCKED
    ))
""")

_SURVEY = sa.text("""
    WITH served AS (
        SELECT kind FROM unnest(CAST(:kinds AS text[])) AS kind
        WHERE kind NOT IN (SELECT kind FROM paused_kinds)
    ), worst AS (
        SELECT (SELECT max(crashes) FROM jobs WHERE kind = served.kind AND status = 'queued') AS crashes
        FROM served
    )
    SELECT (SELECT max(crashes) IS NOT NULL FROM worst),
           (SELECT coalesce(max(crashes), 0) > 0 FROM worst),
           (SELECT count(*) > 0 FROM jobs WHERE status = 'processing'),
           date_part('epoch', least(
               (SELECT min(scheduled_at) FROM jobs WHERE status = 'scheduled'),
               (SELECT min(lease_ends_at) FROM jobs WHERE status = 'processing' AND lease_ends_at > now())
           ) - now())
""")


@dataclass(frozen=True, slots=True)
class Survey:
    any_queued: bool
    any_suspect: bool
    any_running: bool
    next_due_in: float | None  # until a scheduled job is due, or a lease may lapse


def release_due(tx: sa.Connection) -> None:
    """Move scheduled jobs whose time has come into the queue."""
    tx.execute(_RELEASE_DUE)


def bring_forward(tx: sa.Connection, job_id: UUID, wait: Wait) -> None:
    """Let a scheduled job wait no longer than this. One that is being written just now is left alone."""
    due = sa.func.clock_timestamp() + timedelta(seconds=wait.seconds)
    later = sa.select(jobs.c.id).where(
        jobs.c.id == job_id, jobs.c.status == Status.SCHEDULED, jobs.c.scheduled_at > due
    )
    free = later.with_for_update(key_share=True, skip_locked=True).scalar_subquery()
    tx.execute(jobs.update().where(jobs.c.id == free).values(scheduled_at=due, note=wait.note))


def survey(tx: sa.Connection, kinds: Collection[str]) -> Survey:
    return Survey(*tx.execute(_SURVEY, {"kinds": list(kinds)}).one())


def just_restarted(tx: sa.Connection) -> bool:
    """Whether the server has been up for less than a lease, so that no owner could renew."""
    return bool(tx.scalar(sa.select(sa.func.pg_postmaster_start_time() > sa.func.now() - leases.LEASE)))


def rescue(tx: sa.Connection, kinds: Mapping[str, JobKind]) -> list[tuple[Job, int]]:
    """Queue the jobs of dead workers again, or fail those that keep killing them. With their crashes."""
    crashed = leases.lapsed(tx, kinds)
    for job, crashes in crashed:
        if crashes < leases.MAX_CRASHES:
            leases.requeue(tx, job)
        else:
            error = f"Its worker died {crashes} times while running it. Check the worker's memory limit."
            outcomes.fail(tx, job, kinds[job.kind], error)
    return crashed
