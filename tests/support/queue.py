"""The queue from the inside, for tests that need a job in a certain state."""

from contextlib import contextmanager
from datetime import timedelta
from uuid import uuid4

import sqlalchemy as sa

from app.jobs.admin import control
from app.jobs.queue import enqueue
from app.jobs.store import leases
from app.jobs.store.tables import jobs
from app.jobs.worker import poller
from tests.support.waiting import until


class Queue:
    def __init__(self, db):
        self.db = db

    def do(self, action, *arguments, **options):
        with self.db.transaction() as tx:
            return action(tx, *arguments, **options)

    def add(self, kind="test", payload=None, **options):
        return self.do(enqueue, kind, payload or {}, **options).job_id

    def claim(self, *kinds, **options):
        wanted = leases.Wanted(uuid4(), kinds or ["test"], **options)
        return self.do(lambda tx: leases.send_claim(tx, wanted).fetchone())

    def rescue(self, kinds):
        self.do(lambda tx: poller.rescue(tx, leases.lapsed(tx, kinds), kinds))

    def get(self, job_id):
        return self.do(control.get, job_id)

    def count(self, *conditions):
        return self.do(sa.Connection.scalar, sa.select(sa.func.count()).select_from(jobs).where(*conditions))

    def wait_for(self, job_id, status):
        until(lambda: self.get(job_id).status == status)
        return self.get(job_id)

    def let_leases_lapse(self):
        """What ten seconds without a heartbeat do."""
        ended = jobs.update().values(lease_ends_at=sa.func.now() - timedelta(seconds=1))
        self.do(sa.Connection.execute, ended.where(jobs.c.status == "processing"))

    @contextmanager
    def replies_held_up(self):
        """Real reply jobs block in the middle, inside the database driver, until the block ends."""
        with self.db.transaction() as tx:
            tx.execute(sa.text("LOCK inquiry_keys"))
            yield

    def wait_until_blocked(self, sessions=1):
        waiting = (
            "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type"
        )
        until(lambda: self.do(sa.Connection.scalar, sa.text(f"{waiting} = 'Lock'")) >= sessions)
