"""A lane whose server is down is closed until its next probe. A job that completes in it ends the outage."""

from datetime import timedelta

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from app.jobs.store.tables import lane_outages as outages


def count_failure(tx: sa.Connection, lane: str, cause: str) -> int:
    """How many there have been since the lane last completed a job."""
    row = insert(outages).values(lane=lane, cause=cause, failures=1, closed_until=sa.func.now())
    again = {"failures": outages.c.failures + 1, "cause": cause}
    row = row.on_conflict_do_update(index_elements=[outages.c.lane], set_=again)
    return int(tx.execute(row.returning(outages.c.failures)).scalar_one())


def close(tx: sa.Connection, lane: str, seconds: float) -> None:
    until = sa.func.greatest(outages.c.closed_until, sa.func.now() + timedelta(seconds=seconds))
    tx.execute(outages.update().where(outages.c.lane == lane).values(closed_until=until))


def probe_now(tx: sa.Connection, lanes: set[str | None]) -> None:
    tx.execute(outages.update().where(outages.c.lane.in_(lanes)).values(closed_until=sa.func.now()))
