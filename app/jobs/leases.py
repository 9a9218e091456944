"""The statements by which a worker takes a job, keeps it and lets go of it.

An owner may write until it is superseded, and never after: each write names the lease, and a rescue, a
cancel or a put-back takes that away.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import JSONB

from app.jobs.errors import LeaseLost
from app.jobs.states import Status

# With a poll every 5 s, a killed worker's job runs again within 20 s. Much shorter, and a worker that is
# merely starved of CPU loses its jobs.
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


_JOB = "id, kind, payload, lease, attempts, created_at, enqueued_at, scheduled_at, started_at"
_HELD = "id = :id AND lease = :lease"

# Kinds are tried in the order given, each by one probe of its index, until one has a row to give.
_CLAIM = f"""
    UPDATE jobs
    SET status = 'processing', note = NULL, attempts = attempts + 1, started_at = now(),
        worker_id = :worker_id, lease = gen_random_uuid(), lease_ends_at = now() + interval '{LEASE}'
    WHERE id = (
        SELECT best.id
        FROM unnest(ARRAY(
            SELECT kind FROM unnest(CAST(:kinds AS text[])) AS kind
            WHERE kind NOT IN (SELECT kind FROM paused_kinds)
        )) AS served (kind), LATERAL (
            SELECT id FROM jobs
            WHERE jobs.kind = served.kind AND status = 'queued' AND {{crashes}}
            ORDER BY priority, scheduled_at
            LIMIT 1 FOR UPDATE SKIP LOCKED
        ) AS best
        LIMIT 1
    )
    RETURNING {_JOB}
"""
_CLAIM_SOUND = sa.text(_CLAIM.format(crashes="crashes = 0"))
_CLAIM_SUSPECT = sa.text(_CLAIM.format(crashes="crashes > 0"))

_FINISH = sa.text(f"""
    UPDATE jobs
    SET status = :status, result = coalesce(:result, result), stages = :stages, error = :error, note = :error,
        finished_at = clock_timestamp(), lease = NULL, lease_ends_at = NULL
    WHERE {_HELD}
""").bindparams(*(sa.bindparam(name, type_=JSONB(none_as_null=True)) for name in ("result", "stages")))

_POSTPONE = sa.text(f"""
    UPDATE jobs
    SET status = 'scheduled', scheduled_at = now() + :delay, note = :note, error = coalesce(:error, error),
        attempts = attempts - :given_back, lease = NULL, lease_ends_at = NULL
    WHERE {_HELD}
""")

_HOLD_ON = sa.text(f"SELECT FROM jobs WHERE {_HELD} FOR NO KEY UPDATE")

# A locked row is being finished or cancelled. Waiting for it would hold up the other leases.
_RENEW = sa.text(f"""
    WITH renewed AS (
        UPDATE jobs SET lease_ends_at = now() + interval '{LEASE}'
        WHERE id IN (
            SELECT id FROM jobs WHERE status = 'processing' AND lease = ANY(:leases)
            FOR NO KEY UPDATE SKIP LOCKED
        )
    )
    SELECT lease FROM jobs WHERE status = 'processing' AND lease = ANY(:leases)
""")

_PUT_BACK = sa.text("""
    UPDATE jobs
    SET status = 'queued', note = 'put back at shutdown', attempts = attempts - 1,
        lease = NULL, lease_ends_at = NULL
    WHERE id IN (
        SELECT id FROM jobs WHERE status = 'processing' AND worker_id = :worker_id
        FOR NO KEY UPDATE SKIP LOCKED
    )
""")

_LAPSED = sa.text(f"""
    UPDATE jobs SET crashes = crashes + 1, attempts = attempts - 1
    WHERE id IN (
        SELECT id FROM jobs WHERE status = 'processing' AND lease_ends_at < now() AND kind = ANY(:kinds)
        FOR NO KEY UPDATE SKIP LOCKED
    )
    RETURNING crashes, {_JOB}
""")

_REQUEUE = sa.text(f"""
    UPDATE jobs SET status = 'queued', note = 'its worker went silent', lease = NULL, lease_ends_at = NULL
    WHERE {_HELD}
""")


def claim(tx: sa.Connection, worker_id: UUID, kinds: Sequence[str], *, suspect: bool = False) -> Job | None:
    """Lease the best due job. A suspect is one that was running when a worker died."""
    statement = _CLAIM_SUSPECT if suspect else _CLAIM_SOUND
    row = tx.execute(statement, {"worker_id": worker_id, "kinds": list(kinds)}).first()
    return Job(*row) if row else None


def _guarded(tx: sa.Connection, statement: sa.TextClause, job: Job, **values: object) -> None:
    if not tx.execute(statement, {"id": job.id, "lease": job.lease, **values}).rowcount:
        raise LeaseLost(job.id)


def finish(
    tx: sa.Connection,
    job: Job,
    status: Status,
    *,
    result: object = None,
    stages: dict[str, str] | None = None,
    error: str | None = None,
) -> None:
    _guarded(tx, _FINISH, job, status=status.value, result=result, stages=stages or None, error=error)


def postpone(tx: sa.Connection, job: Job, seconds: float, note: str, *, error: str | None) -> None:
    """Schedule the job for later. Without an error it has only waited, and gets its attempt back."""
    delay = timedelta(seconds=seconds)
    _guarded(tx, _POSTPONE, job, delay=delay, note=note, error=error, given_back=int(error is None))


def hold_on(tx: sa.Connection, job: Job) -> None:
    """Make sure of the lease, and keep anyone from taking it until the transaction ends."""
    _guarded(tx, _HOLD_ON, job)


def renew(tx: sa.Connection, leases: Collection[UUID]) -> set[UUID]:
    """Extend the leases, and return those that are still ours."""
    return set(tx.scalars(_RENEW, {"leases": list(leases)}))


def put_back(tx: sa.Connection, worker_id: UUID) -> int:
    """Return a worker's jobs to their old place in the queue, with no attempt counted."""
    return tx.execute(_PUT_BACK, {"worker_id": worker_id}).rowcount


def lapsed(tx: sa.Connection, kinds: Collection[str]) -> list[tuple[Job, int]]:
    """Lock the jobs whose lease ran out, and count a crash in place of the attempt. With their crashes."""
    return [(Job(*job), crashes) for crashes, *job in tx.execute(_LAPSED, {"kinds": list(kinds)})]


def requeue(tx: sa.Connection, job: Job) -> None:
    _guarded(tx, _REQUEUE, job)
