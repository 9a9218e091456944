"""What the poller does to the queue, and what it needs to know of it."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

import psycopg
import sqlalchemy as sa
from psycopg.rows import DictRow

from app.db.pipelines import Statement
from app.jobs.errors import Wait
from app.jobs.states import Status
from app.jobs.store import leases
from app.jobs.store.tables import jobs

# In batches, so that a wave of due jobs holds few locks, and the first can start before the last is moved.
_RELEASE_DUE = sa.text("""
    UPDATE jobs SET status = 'queued', note = NULL
    WHERE id = ANY(ARRAY(
        SELECT id FROM jobs WHERE status = 'scheduled' AND scheduled_at <= now()
        ORDER BY scheduled_at LIMIT 1000 FOR NO KEY UPDATE SKIP LOCKED
    ))
""")

_NEXT_IN = Statement(sa.text("SELECT id FROM jobs WHERE lane = :lane AND status = 'queued' LIMIT 1"))

_SURVEY = sa.text("""
    WITH due AS (
        SELECT lane, max((
            SELECT max(crashes) FROM jobs WHERE lane = known.lane AND kind = served.kind AND status = 'queued'
        )) AS crashes
        FROM unnest(CAST(:lanes AS text[])) AS known (lane), unnest(CAST(:kinds AS text[])) AS served (kind)
        WHERE kind NOT IN (SELECT kind FROM paused_kinds)
          AND lane NOT IN (SELECT lane FROM lane_outages WHERE closed_until > now())
        GROUP BY lane
    )
    SELECT ARRAY(SELECT lane FROM due WHERE crashes >= 0),
           ARRAY(SELECT lane FROM due WHERE crashes > 0),
           ARRAY(SELECT DISTINCT lane FROM jobs WHERE status = 'processing'),
           date_part('epoch', least(
               (SELECT min(scheduled_at) FROM jobs WHERE status = 'scheduled'),
               (SELECT min(lease_ends_at) FROM jobs WHERE status = 'processing' AND lease_ends_at > now()),
               (SELECT min(closed_until) FROM lane_outages WHERE closed_until > now())
           ) - now())
""")


@dataclass(frozen=True, slots=True)
class Survey:
    """Each list names lanes."""

    due: list[str]
    with_suspects: list[str]
    running: list[str]
    next_due_in: float | None  # until a scheduled job is due, a lease may lapse, or a lane is probed


def next_in(tx: sa.Connection, lane: str) -> psycopg.Cursor[DictRow]:
    """Any one job that is queued in the lane."""
    return _NEXT_IN.send(tx, lane=lane)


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


def survey(tx: sa.Connection, lanes: Collection[str], kinds: Collection[str]) -> Survey:
    return Survey(*tx.execute(_SURVEY, {"lanes": list(lanes), "kinds": list(kinds)}).one())


def just_restarted(tx: sa.Connection) -> bool:
    """Whether the server has been up for less than a lease, so that no owner could renew."""
    return bool(tx.scalar(sa.select(sa.func.pg_postmaster_start_time() > sa.func.now() - leases.LEASE)))
