"""Put work in the queue, in the caller's transaction. Waking a worker is left to the caller."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import JSONB
from uuid_utils.compat import uuid7

from app.jobs.tables import jobs

ORIGINAL = "original"

_ENQUEUE = sa.text("""
    WITH job AS (
        INSERT INTO jobs (id, kind, key, payload, priority, scheduled_at, status)
        VALUES (:id, :kind, :key, :payload, :priority, coalesce(:at, now()),
                CASE WHEN :at > now() THEN 'scheduled' ELSE 'queued' END)
        ON CONFLICT (kind, key) WHERE key IS NOT NULL DO NOTHING
        RETURNING id
    ), file AS (
        INSERT INTO job_files (job_id, name, position, chunk)
        SELECT id, :name, 0, :original FROM job WHERE CAST(:original AS bytea) IS NOT NULL
    )
    SELECT id FROM job
""").bindparams(sa.bindparam("payload", type_=JSONB), sa.bindparam("at", type_=jobs.c.scheduled_at.type))


@dataclass(frozen=True, slots=True)
class Enqueued:
    job_id: UUID
    is_new: bool


def enqueue(
    tx: sa.Connection,
    kind: str,
    payload: Mapping[str, Any],
    *,
    key: str | None = None,
    priority: int = 0,
    at: datetime | None = None,
    original: bytes | None = None,
) -> Enqueued:
    """Add a job, unless one of this kind already has `key`. Job and `original` take a single statement."""
    values = {"kind": kind, "key": key, "payload": dict(payload), "priority": priority, "at": at}
    if job_id := tx.scalar(_ENQUEUE, values | {"id": uuid7(), "name": ORIGINAL, "original": original}):
        return Enqueued(job_id, is_new=True)
    # A statement of its own, because only a new snapshot sees a twin that committed a moment ago.
    twin = tx.execute(sa.select(jobs.c.id).where(jobs.c.kind == kind, jobs.c.key == key)).scalar_one()
    return Enqueued(twin, is_new=False)
