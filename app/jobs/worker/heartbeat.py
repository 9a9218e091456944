"""A worker's sign of life: renews its leases, stops the jobs that must stop, and reports on itself."""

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
from app.jobs.attempt import Attempt
from app.jobs.errors import LeaseLost, Transient
from app.jobs.store import leases
from app.jobs.store.counters import Counters
from app.jobs.store.tables import workers
from app.jobs.worker.outcomes import Ending, Outcome
from app.jobs.worker.runner import Runner
from app.logs import describe

BEAT_SECONDS = 1

log = structlog.get_logger()


class Heartbeat:
    def __init__(self, db: Database, runner: Runner, counters: Counters) -> None:
        self._db = db
        self._runner = runner
        self._counters = counters
        self._started_at = datetime.now(UTC)
        self._stopped = threading.Event()
        self._beating = threading.Lock()

    def run(self) -> None:
        failing = False
        while not self._stopped.is_set():
            try:
                with self._beating:
                    self._renew()
                    self._stop_overdue()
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
        if not running:
            return
        with self._db.statements() as connection:
            held = leases.renew(connection, [attempt.job.lease for _, attempt in running])
        for turn, attempt in running:
            lost = attempt.job.lease not in held and not attempt.is_ending
            if lost and self._runner.abandon(turn, attempt):
                self._runner.executor.report(attempt, Outcome(Ending.LOST, str(LeaseLost(attempt.job.id))))

    def _stop_overdue(self) -> None:
        for turn, attempt in self._runner.running():
            overdue = time.monotonic() > turn.deadline and not attempt.is_ending
            if overdue and self._runner.abandon(turn, attempt):
                # It may wait for a connection or a lock, and meanwhile the other leases must be renewed.
                threading.Thread(target=self._time_out, args=(attempt,), name="time-out", daemon=True).start()

    def _time_out(self, attempt: Attempt) -> None:
        executor = self._runner.executor
        error = Transient(f"It timed out after {self._runner.job_timeout:g} s (JOB_TIMEOUT_SECONDS).")
        try:
            executor.report(attempt, executor.settle(attempt, error))
        except Exception:
            log.exception("time-out not recorded, so the lease will lapse", job_id=str(attempt.job.id))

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
            started_at=self._started_at,
            **state,
        )
        with self._db.statements() as connection:
            connection.execute(row.on_conflict_do_update(index_elements=[workers.c.id], set_=state))
