"""How each lane stands: what is due in it, who serves it, and whether its server is down."""

from datetime import datetime

import sqlalchemy as sa
from pydantic import BaseModel, Field

from app.jobs.store.leases import LEASE

_LANES = sa.text(f"""
    WITH due AS (
        SELECT lane AS name, count(*) AS due, date_part('epoch', now() - min(scheduled_at)) AS oldest
        FROM jobs
        WHERE (status = 'queued' OR status = 'scheduled' AND scheduled_at < now())
          AND kind NOT IN (SELECT kind FROM paused_kinds)
        GROUP BY lane
    ), running AS (
        SELECT lane AS name, count(*) AS running FROM jobs WHERE status = 'processing' GROUP BY lane
    ), served AS (
        SELECT name, count(*) AS workers FROM workers, unnest(lanes) AS name
        WHERE seen_at > now() - interval '{LEASE}' GROUP BY name
    )
    SELECT name, coalesce(due, 0) AS due, coalesce(oldest, 0) AS oldest_due_seconds,
           coalesce(running, 0) AS running, coalesce(workers, 0) AS workers,
           cause AS outage, closed_until AS next_probe_at
    FROM due FULL JOIN running USING (name) FULL JOIN served USING (name)
        LEFT JOIN lane_outages ON lane = name
    ORDER BY name
""")


class LaneView(BaseModel):
    name: str
    due: int = Field(description="Jobs that could run now. Not those of a paused kind.")
    oldest_due_seconds: float
    running: int
    workers: int = Field(description="Live workers that serve it.")
    outage: str | None = Field(description="Why its server counts as down.")
    next_probe_at: datetime | None


def in_use(tx: sa.Connection) -> list[LaneView]:
    """Those that have a job due or running, or a worker."""
    return [LaneView(**row) for row in tx.execute(_LANES).mappings()]
