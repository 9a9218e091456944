"""Put work in the queue, in the caller's transaction. Waking a worker is left to the caller."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

import sqlalchemy as sa
from uuid_utils.compat import uuid7

from app.db import driver, storable_json
from app.jobs.store.tables import jobs

ORIGINAL = "original"
_LANES = "sortroom.lanes"

_ENQUEUE = f"""
    WITH job AS (
        INSERT INTO jobs (id, kind, key, payload, priority, parent_id, lane, scheduled_at, status)
        VALUES (%(id)s, %(kind)s, %(key)s, %(payload)s::jsonb, %(priority)s, %(parent_id)s, %(lane)s,
                coalesce(%(at)s, now()),
                CASE WHEN %(at)s::timestamptz > now() THEN 'scheduled' ELSE 'queued' END)
        ON CONFLICT (kind, key) WHERE key IS NOT NULL DO NOTHING
        RETURNING id, lane
    ), file AS (
        INSERT INTO job_files (job_id, name, position, chunk)
        SELECT id, '{ORIGINAL}', 0, %(original)s::bytea FROM job WHERE %(original)s::bytea IS NOT NULL
    )
    SELECT lane FROM job
"""


@dataclass(frozen=True, slots=True)
class Enqueued:
    job_id: UUID
    is_new: bool


@contextmanager
def lanes_filled(tx: sa.Connection) -> Iterator[set[str]]:
    """The lanes that get a job on this connection during the block."""
    info = tx.info
    try:
        yield info.setdefault(_LANES, set())
    finally:
        info.pop(_LANES, None)


def enqueue(
    tx: sa.Connection,
    kind: str,
    payload: dict[str, Any],
    *,
    key: str | None = None,
    priority: int = 0,
    at: datetime | None = None,
    original: bytes | None = None,
    parent_id: UUID | None = None,
    lane: str | None = None,
) -> Enqueued:
    """Add a job, unless one of this kind already has `key`. Job and `original` take a single statement."""
    job_id = uuid7()
    row = {"id": job_id, "kind": kind, "key": key, "payload": storable_json(payload), "priority": priority}
    row |= {"at": at, "original": original, "parent_id": parent_id, "lane": lane}
    if added := driver(tx).execute(_ENQUEUE, row, prepare=True).fetchone():
        tx.info.get(_LANES, set()).add(added[0])
        return Enqueued(job_id, is_new=True)
    # A statement of its own, because only a new snapshot sees a twin that committed a moment ago.
    twin = tx.execute(sa.select(jobs.c.id).where(jobs.c.kind == kind, jobs.c.key == key)).scalar_one()
    return Enqueued(twin, is_new=False)
