"""One alert for each cause of a hold, however many jobs and workers run into it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from app.db import Database
from app.jobs.errors import Hold
from app.jobs.store.tables import holds

# A cause is over once nothing has met it for this long. One success would not show that: a token may
# be good for reading and not for writing, and a disk may have room for a small file.
QUIET = timedelta(hours=1)

Alert = Callable[[sa.Connection, str], None]


def report(tx: sa.Connection, hold: Hold, alert: Alert) -> None:
    cause, quiet = str(hold), QUIET + timedelta(seconds=hold.seconds)
    tx.execute(holds.delete().where(holds.c.cause == cause, holds.c.seen_at < sa.func.now() - quiet))
    if tx.scalar(insert(holds).values(cause=cause).on_conflict_do_nothing().returning(holds.c.cause)):
        alert(tx, cause)
    tx.execute(holds.update().where(holds.c.cause == cause).values(seen_at=sa.func.now()))


@contextmanager
def reported(db: Database, alert: Alert) -> Iterator[None]:
    try:
        yield
    except Hold as hold:
        with db.transaction() as tx:
            report(tx, hold, alert)
        raise
