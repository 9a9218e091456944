"""The statements by which a worker takes a job, keeps it and lets go of it.

An owner may write until it is superseded, and never after: each write names the lease, and a rescue, a
cancel or a put-back takes that away.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

import psycopg
import sqlalchemy as sa
from psycopg.rows import args_row

from app.db import driver, storable_json
from app.jobs.errors import LeaseLost
from app.jobs.lanes import BULK
from app.jobs.states import Status

# A killed worker's job waits this long. Much shorter, and a worker that is merely starved of CPU loses
# its jobs.
LEASE = timedelta(seconds=10)
MAX_CRASHES = 3


@dataclass(frozen=True, slots=True)
class Job:
    """A job as it stood when it was claimed."""

    id: UUID
    kind: str
    payload: dict[str, Any]
    lease: UUID
    attempts: int
    created_at: datetime
    enqueued_at: datetime
    scheduled_at: datetime
    started_at: datetime
    lane: str = BULK
    crashes: int = 0


@dataclass(frozen=True, slots=True)
class End:
    status: Status
    result: object = None
    stages: dict[str, str] | None = None
    error: str | None = None


@dataclass(frozen=True, slots=True)
class Wanted:
    """What a worker asks for: the best due job in a lane, of the first of `kinds` that has one."""

    worker_id: UUID
    kinds: Sequence[str]
    suspect: bool = False  # a job that was running when a worker died
    lane: str = BULK


_JOB = "id, kind, payload, lease, attempts, created_at, enqueued_at, scheduled_at, started_at, lane, crashes"
_HELD = "id = %(id)s AND lease = %(lease)s"

# Each kind costs one probe of the index, and those after the first with a row to give cost none.
_CLAIM = f"""
    UPDATE jobs
    SET status = 'processing', note = NULL, attempts = attempts + 1, started_at = clock_timestamp(),
        worker_id = %(worker_id)s, lease = gen_random_uuid(),
        lease_ends_at = clock_timestamp() + interval '{LEASE}'
    WHERE id = (
        SELECT best.id
        FROM unnest(ARRAY(
            SELECT kind FROM unnest(string_to_array(%(kinds)s, chr(10))) AS kind
            WHERE kind NOT IN (SELECT kind FROM paused_kinds)
        )) AS served (kind), LATERAL (
            SELECT id FROM jobs
            WHERE lane = %(lane)s AND jobs.kind = served.kind AND status = 'queued' AND {{crashes}}
            ORDER BY priority, scheduled_at
            LIMIT 1 FOR UPDATE SKIP LOCKED
        ) AS best
        WHERE NOT EXISTS (SELECT FROM lane_outages WHERE lane = %(lane)s AND closed_until > now())
        LIMIT 1
    )
    RETURNING {_JOB}
"""
_CLAIM_SOUND = _CLAIM.format(crashes="crashes = 0")
_CLAIM_SUSPECT = _CLAIM.format(crashes="crashes > 0")

# They share the first job's lease, so whatever renews or rescues it does so for all.
_CLAIM_BATCH = f"""
    UPDATE jobs
    SET status = 'processing', note = NULL, attempts = attempts + 1, started_at = clock_timestamp(),
        worker_id = first.owner, lease = %(lease)s, lease_ends_at = first.ends_at
    FROM (SELECT worker_id AS owner, lease_ends_at AS ends_at FROM jobs WHERE {_HELD}) AS first
    WHERE id = ANY(ARRAY(
        SELECT id FROM jobs
        WHERE lane = %(lane)s AND kind = %(kind)s AND status = 'queued' AND crashes = 0
        ORDER BY priority, scheduled_at
        LIMIT %(most)s FOR UPDATE SKIP LOCKED
    ))
    RETURNING {_JOB}
"""

# Without the lease no row is touched, and the division aborts the transaction. So the COMMIT can be sent
# right behind this, before its answer is in.
_FINISH = f"""
    WITH finished AS (
        UPDATE jobs
        SET status = %(status)s, result = coalesce(%(result)s::jsonb, result), stages = %(stages)s::jsonb,
            error = %(error)s, note = %(error)s, finished_at = clock_timestamp(),
            lease = NULL, lease_ends_at = NULL
        WHERE {_HELD}
        RETURNING id
    ), reopened AS (
        DELETE FROM lane_outages WHERE lane = %(lane)s AND %(status)s = 'completed'
    )
    SELECT 1 / count(*) FROM finished
"""

_FINISH_BATCH = """
    WITH finished AS (
        UPDATE jobs
        SET status = 'completed', error = NULL, finished_at = clock_timestamp(),
            lease = NULL, lease_ends_at = NULL
        WHERE id = ANY(%s) AND lease = %s
        RETURNING id
    )
    SELECT 1 / (count(*) = %s)::int FROM finished
"""

_MOVE = f"""
    UPDATE jobs
    SET status = 'queued', lane = %(lane)s, note = %(note)s, attempts = attempts - 1,
        lease = NULL, lease_ends_at = NULL
    WHERE {_HELD}
"""

_POSTPONE = f"""
    UPDATE jobs
    SET status = 'scheduled', scheduled_at = now() + %(delay)s, note = %(note)s,
        error = coalesce(%(error)s, error), attempts = attempts - %(given_back)s,
        lease = NULL, lease_ends_at = NULL
    WHERE {_HELD}
"""

_LOCK_LEASE = f"SELECT FROM jobs WHERE {_HELD} FOR NO KEY UPDATE"

# A locked row is being finished or cancelled. Waiting for it would hold up the other leases.
# By the clock, since the statement may have waited for a migration for longer than a lease.
_RENEW = sa.text(f"""
    WITH renewed AS (
        UPDATE jobs SET lease_ends_at = clock_timestamp() + interval '{LEASE}'
        WHERE id IN (
            SELECT id FROM jobs WHERE status = 'processing' AND lease = ANY(:leases)
            FOR NO KEY UPDATE SKIP LOCKED
        )
    )
    SELECT lease FROM jobs WHERE status = 'processing' AND lease = ANY(:leases)
""")

_PUT_BACK = """
    UPDATE jobs
    SET status = 'queued', note = '{note}', attempts = attempts - 1, lease = NULL, lease_ends_at = NULL
    WHERE id IN (SELECT id FROM jobs WHERE status = 'processing' AND {which} FOR NO KEY UPDATE SKIP LOCKED)
"""
_PUT_BACK_ALL = sa.text(_PUT_BACK.format(note="put back at shutdown", which="worker_id = :worker_id"))
_PUT_BACK_BATCH = sa.text(_PUT_BACK.format(note="its batch did not finish", which="lease = :lease"))
_PUT_BACK_FORGOTTEN = sa.text(
    _PUT_BACK.format(
        note="its worker lost touch with the database",
        which=f"worker_id = :worker_id AND lease <> ALL(:held) AND lease_ends_at < now() + '{LEASE / 2}'",
    )
)

_LAPSED = sa.text(f"""
    SELECT {_JOB} FROM jobs WHERE status = 'processing' AND lease_ends_at < now() AND kind = ANY(:kinds)
    FOR NO KEY UPDATE SKIP LOCKED
""")

_COUNT_CRASH = f"UPDATE jobs SET crashes = crashes + 1, attempts = attempts - 1 WHERE {_HELD}"

_REQUEUE = f"""
    UPDATE jobs SET status = 'queued', note = 'its worker went silent', lease = NULL, lease_ends_at = NULL
    WHERE {_HELD}
"""


def send_claim(tx: sa.Connection, wanted: Wanted) -> psycopg.Cursor[Job]:
    statement = _CLAIM_SUSPECT if wanted.suspect else _CLAIM_SOUND
    # As one text, which costs psycopg a tenth of what an array does.
    values = {"worker_id": wanted.worker_id, "lane": wanted.lane, "kinds": "\n".join(wanted.kinds)}
    return driver(tx).cursor(row_factory=args_row(Job)).execute(statement, values)


def claim_batch(tx: sa.Connection, first: Job, most: int) -> list[Job]:
    values = {"id": first.id, "lease": first.lease, "lane": first.lane, "kind": first.kind, "most": most}
    claimed = driver(tx).cursor(row_factory=args_row(Job)).execute(_CLAIM_BATCH, values, binary=True)
    return sorted(claimed, key=lambda job: job.id)


@contextmanager
def _raising_lease_lost(job: Job) -> Iterator[None]:
    try:
        yield
    except psycopg.errors.DivisionByZero:
        raise LeaseLost(job.id) from None


def finish(tx: sa.Connection, job: Job, end: End) -> None:
    values = {
        "id": job.id,
        "lease": job.lease,
        "lane": job.lane,
        "status": end.status.value,
        "result": None if end.result is None else storable_json(end.result),
        "stages": storable_json(end.stages) if end.stages else None,
        "error": end.error,
    }
    with _raising_lease_lost(job):
        driver(tx).execute(_FINISH, values)


def finish_and_commit(
    tx: sa.Connection,
    job: Job,
    batch: Sequence[Job],
    end: End,
    then: Wanted | None,
    writes: Callable[[], None],
) -> Job | None:
    """Finish, claim the next job and commit, in one round trip and one write to the disk."""
    with _raising_lease_lost(job), driver(tx).pipeline():
        writes()
        finish(tx, job, end)
        if batch:
            driver(tx).execute(_FINISH_BATCH, ([one.id for one in batch], job.lease, len(batch)))
        claimed = send_claim(tx, then) if then else None
        driver(tx).execute("COMMIT")
    return claimed.fetchone() if claimed else None


def _guarded(tx: sa.Connection, statement: str, job: Job, **values: object) -> None:
    if not tx.exec_driver_sql(statement, {"id": job.id, "lease": job.lease, **values}).rowcount:
        raise LeaseLost(job.id)


def postpone(tx: sa.Connection, job: Job, seconds: float, note: str, *, error: str | None) -> None:
    """Schedule the job for later. Without an error it has only waited, and gets its attempt back."""
    delay = timedelta(seconds=seconds)
    _guarded(tx, _POSTPONE, job, delay=delay, note=note, error=error, given_back=int(error is None))


def move(tx: sa.Connection, job: Job, lane: str, note: str) -> None:
    """It keeps its due time, and so its place among the jobs that came after it."""
    _guarded(tx, _MOVE, job, lane=lane, note=note)


def lock_lease(tx: sa.Connection, job: Job) -> None:
    """Make sure of the lease, and keep anyone from taking it until the transaction ends."""
    _guarded(tx, _LOCK_LEASE, job)


def renew(tx: sa.Connection, leases: Collection[UUID]) -> set[UUID]:
    """Extend the leases, and return those that are still ours."""
    return set(tx.scalars(_RENEW, {"leases": list(leases)}))


def put_back(tx: sa.Connection, worker_id: UUID) -> int:
    """Return a worker's jobs to their old place in the queue, with no attempt counted."""
    return tx.execute(_PUT_BACK_ALL, {"worker_id": worker_id}).rowcount


def put_back_batch(tx: sa.Connection, lease: UUID) -> None:
    tx.execute(_PUT_BACK_BATCH, {"lease": lease})


def put_back_forgotten(tx: sa.Connection, worker_id: UUID, held: Collection[UUID]) -> None:
    """A claim may commit while its answer is lost. Left to lapse, that would count as a crash."""
    tx.execute(_PUT_BACK_FORGOTTEN, {"worker_id": worker_id, "held": list(held)})


def lapsed(tx: sa.Connection, kinds: Collection[str]) -> list[Job]:
    """Lock the jobs whose lease ran out."""
    return [Job(*job) for job in tx.execute(_LAPSED, {"kinds": list(kinds)})]


def count_crash(tx: sa.Connection, job: Job) -> None:
    """In place of the attempt."""
    _guarded(tx, _COUNT_CRASH, job)


def requeue(tx: sa.Connection, job: Job) -> None:
    _guarded(tx, _REQUEUE, job)
