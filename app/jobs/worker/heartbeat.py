"""A worker's sign of life: renews its leases, stops the jobs that have lost theirs, and reports on itself."""

import math
import os
import socket
import threading
import time
from datetime import UTC, datetime, timedelta

import psutil
import sqlalchemy as sa
import structlog
from sqlalchemy.dialects.postgresql import insert

from app.db import Database, outage
from app.jobs.errors import LeaseLost
from app.jobs.store import leases
from app.jobs.store.counters import Counters
from app.jobs.store.tables import workers
from app.jobs.worker.outcomes import Ending, Outcome
from app.jobs.worker.runner import Runner
from app.logs import describe

BEAT_SECONDS = 1
_MISSED_SECONDS = 4 * BEAT_SECONDS

log = structlog.get_logger()


class Heartbeat:
    def __init__(self, db: Database, runner: Runner, counters: Counters) -> None:
        self._db = db
        self._runner = runner
        self._counters = counters
        self._started_at = datetime.now(UTC)
        self._stopped = threading.Event()
        self._beating = threading.Lock()
        self._beat_at, self._steady_from = -math.inf, math.inf

    def is_steady(self) -> bool:
        """Whether this worker could have renewed a lease all along, and so a live owner could too."""
        return self._steady_from <= time.monotonic() < self._beat_at + _MISSED_SECONDS

    def run(self) -> None:
        failing = False
        while not self._stopped.is_set():
            try:
                with self._beating:
                    self._renew()
                    self._report()
                failing = False
            except Exception as error:
                if not failing:
                    log.error("heartbeat failed", error=describe(outage(error) or error))
                failing = True
            self._stopped.wait(BEAT_SECONDS)

    def sign_off(self) -> None:
        self._stopped.set()
        with self._beating:
            self._counters.flush(self._db)
            # Killed workers cannot sign off, so those who can sweep up after them.
            long_dead = workers.c.seen_at < sa.func.now() - timedelta(hours=1)
            with self._db.statements() as connection:
                connection.execute(
                    workers.delete().where((workers.c.id == self._runner.worker_id) | long_dead)
                )

    def _renew(self) -> None:
        running = self._runner.running()
        with self._db.statements() as connection:
            held = leases.renew(connection, [attempt.job.lease for attempt in running])
            leases.put_back_forgotten(connection, self._runner.worker_id, held)
        if (now := time.monotonic()) > self._beat_at + _MISSED_SECONDS:
            # A worker that has just started has seen no outage, but one may have ended a moment before.
            is_first = self._steady_from == math.inf
            self._steady_from = now + (_MISSED_SECONDS if is_first else leases.LEASE.total_seconds())
        self._beat_at = now
        for attempt in running:
            lost = attempt.job.lease not in held and not attempt.is_ending
            if lost and self._runner.abandon(attempt):
                self._runner.executor.report(attempt, Outcome(Ending.LOST, str(LeaseLost(attempt.job.id))))

    def _report(self) -> None:
        self._counters.flush(self._db)
        process = psutil.Process()
        state = {
            "running": len(self._runner.running()),
            "memory_bytes": process.memory_info().rss,
            "shutdown": self._runner.shutdown.state.value,
            "seen_at": sa.func.now(),
        }
        row = insert(workers).values(
            id=self._runner.worker_id,
            host=socket.gethostname(),
            pid=os.getpid(),
            slots=self._runner.slots.size,
            lanes=self._runner.slots.lanes,
            started_at=self._started_at,
            **state,
        )
        with self._db.statements() as connection:
            connection.execute(row.on_conflict_do_update(index_elements=[workers.c.id], set_=state))
