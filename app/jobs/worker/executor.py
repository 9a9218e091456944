"""Run one claimed job to its outcome: call the handler, record the ending, log and count it."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

import sqlalchemy as sa
import structlog

from app.db import Database, SchemaBehind, is_contention, outage
from app.errors import SortroomError, full_disk
from app.jobs import abandoning
from app.jobs.attempt import Attempt, JobKind
from app.jobs.errors import Hold, LeaseLost
from app.jobs.lanes import Lane
from app.jobs.store import holds, leases
from app.jobs.store.counters import Counters
from app.jobs.worker import outcomes
from app.jobs.worker.memory import Memory
from app.jobs.worker.outcomes import Ending, Outcome

FULL_DISK_HOLD_SECONDS = 60

log = structlog.get_logger()


class Alerts(Protocol):
    """Tells the administrator of what stops jobs of any kind."""

    def hold(self, tx: sa.Connection, cause: str) -> None: ...

    def schema_is_behind(self) -> None:
        """Called whenever that is noticed. It must not block."""


@dataclass
class Executor:
    db: Database
    kinds: dict[str, JobKind]
    lanes: dict[str, Lane]
    counters: Counters
    alerts: Alerts
    due_in: Callable[[float], None]
    _memory: Memory = field(default_factory=Memory)

    def run(self, attempt: Attempt) -> Outcome:
        memory_before, began = self._memory.resident_mb(max_age=0.002), time.monotonic()
        self._count_claim(attempt.job)
        outcome = self._handle(attempt)
        duration = time.monotonic() - began
        self._memory.collect()

        if attempt.is_abandoned and outcome.ending is not Ending.DONE:  # Whoever did that has reported it.
            return outcome
        self.counters.observe("job_run_seconds", duration, kind=attempt.job.kind)
        self.report(
            attempt,
            outcome,
            duration_ms=round(duration * 1000, 1),
            memory_before_mb=memory_before,
            memory_after_mb=self._memory.resident_mb(),
        )
        return outcome

    def _count_claim(self, job: leases.Job) -> None:
        self.counters.add("jobs_polled_total", kind=job.kind, **self.kinds[job.kind].labels(job))
        waited = (job.started_at - job.scheduled_at).total_seconds()
        self.counters.observe("job_wait_seconds", max(waited, 0), kind=job.kind)

    def _handle(self, attempt: Attempt) -> Outcome:
        try:
            with abandoning.checked_by(attempt.stop_if_abandoned):
                self.kinds[attempt.job.kind].handle(attempt)
            if attempt.status is None:
                with attempt.transaction():
                    attempt.finish()
        except BaseException as error:  # Even `SystemExit` would end only this thread.
            if not (isinstance(error, SortroomError) or outage(error) or full_disk(error)):
                log.exception("job raised", job_id=str(attempt.job.id))
            if attempt.is_abandoned:
                return Outcome(Ending.LOST)
            if attempt.status is None:  # else it raised after its commit
                return self.settle(attempt, error)
        return Outcome(Ending.DONE)

    def settle(self, attempt: Attempt, error: BaseException) -> Outcome:
        """Record what `error` means for the job, waiting for the database if need be."""
        attempt.is_settling = True
        if isinstance(outage(error), SchemaBehind):
            self.alerts.schema_is_behind()
        while True:
            try:
                with self.db.transaction() as tx:
                    outcome = self._record(tx, attempt, error)
            except LeaseLost as lost:
                error = lost
            except Exception as trouble:
                # Giving up would let the lease lapse, and the outage would count as the job's crash.
                if not (outage(trouble) or is_contention(trouble)):
                    raise
                time.sleep(outcomes.OUTAGE_WAIT_SECONDS)
            else:
                if outcome.ending is Ending.WAIT and not outcome.moves_to:
                    self.due_in(outcome.delay)
                elif outcome.ending not in (Ending.RETRY, Ending.FAIL):  # Dramatiq sees to those two.
                    self.due_in(0)
                return outcome

    def _record(self, tx: sa.Connection, attempt: Attempt, error: BaseException) -> Outcome:
        job = attempt.job
        lane, outcome = self.lanes[job.lane], Outcome(Ending.LOST, str(error))
        if cause := full_disk(error):
            error = Hold(str(cause), min(FULL_DISK_HOLD_SECONDS, lane.max_backoff / 1000))
            holds.report(tx, error, self.alerts.hold)
        if not isinstance(error, LeaseLost):
            outcome = outcomes.record(tx, error, attempt, self.kinds[job.kind], lane)
        if attempt.batch:
            leases.put_back_batch(tx, job.lease)
        return outcome

    def report(self, attempt: Attempt, outcome: Outcome, **measures: float) -> None:
        write = {Ending.FAIL: log.error, Ending.RETRY: log.warning}.get(outcome.ending, log.info)
        about = {"kind": attempt.job.kind, "lane": attempt.job.lane, "outcome": outcome.ending.value}
        reason = {"reason": outcome.reason} if outcome.reason else {}
        others = attempt.batch if outcome.ending is Ending.DONE else []
        for job in others:
            self._count_claim(job)
        for job in (attempt.job, *others):
            write("job ended", job_id=str(job.id), attempt=job.attempts, **about, **reason, **measures)
        self.counters.add("job_outcomes_total", 1 + len(others), kind=about["kind"], outcome=about["outcome"])
        if outcome.ending is Ending.DONE:
            self.counters.add("lane_jobs_done_total", 1 + len(others), lane=about["lane"])
