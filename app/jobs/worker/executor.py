"""Run one claimed job to its outcome: call the handler, record the ending, log and count it."""

import time
from collections.abc import Callable

import structlog

from app.db import Database, is_contention, outage
from app.errors import SortroomError
from app.jobs.attempt import Attempt, JobKind
from app.jobs.errors import LeaseLost
from app.jobs.store.counters import Counters
from app.jobs.worker import outcomes
from app.jobs.worker.memory import Memory
from app.jobs.worker.outcomes import Ending, Outcome
from app.settings import Settings

log = structlog.get_logger()


class Executor:
    def __init__(
        self,
        settings: Settings,
        db: Database,
        kinds: dict[str, JobKind],
        counters: Counters,
        due_in: Callable[[float], None],
    ) -> None:
        self._settings = settings
        self._db = db
        self._kinds = kinds
        self._counters = counters
        self.due_in = due_in
        self._memory = Memory()

    def run(self, attempt: Attempt) -> Outcome:
        job, kind = attempt.job, self._kinds[attempt.job.kind]
        self._counters.add("jobs_polled_total", kind=job.kind, **kind.labels(job))
        waited = (job.started_at - job.scheduled_at).total_seconds()
        self._counters.observe("job_wait_seconds", max(waited, 0), kind=job.kind)

        memory_before, began = self._memory.resident_mb(max_age=0.002), time.monotonic()
        outcome = self._handle(attempt, kind)
        duration = time.monotonic() - began
        self._memory.collect()

        self._counters.observe("job_run_seconds", duration, kind=job.kind)
        self.report(
            attempt,
            outcome,
            duration_ms=round(duration * 1000, 1),
            memory_before_mb=memory_before,
            memory_after_mb=self._memory.resident_mb(),
        )
        return outcome

    def _handle(self, attempt: Attempt, kind: JobKind) -> Outcome:
        try:
            kind.handle(attempt)
            if attempt.status is None:
                with attempt.transaction():
                    attempt.finish()
        except LeaseLost as lost:
            return Outcome(Ending.LOST, str(lost))
        except Exception as error:
            if not isinstance(error, SortroomError) and not outage(error):
                log.exception("job raised", job_id=str(attempt.job.id))
            if attempt.status is None:  # else it raised after its commit
                return self.settle(attempt, error)
        return Outcome(Ending.DONE)

    def settle(self, attempt: Attempt, error: Exception) -> Outcome:
        """Record what `error` means for the job, waiting for the database if need be."""
        attempt.is_settling = True
        kind = self._kinds[attempt.job.kind]
        outcome = outcomes.judge(error, attempt.job, kind, self._settings)
        while True:
            try:
                with self._db.transaction() as tx:
                    outcomes.record(tx, outcome, attempt, kind)
            except LeaseLost as lost:
                return Outcome(Ending.LOST, str(lost))
            except Exception as trouble:
                # Giving up would let the lease lapse, and the outage would count as the job's crash.
                if not (outage(trouble) or is_contention(trouble)):
                    raise
                time.sleep(outcomes.OUTAGE_WAIT_SECONDS)
            else:
                if outcome.ending is not Ending.FAIL:
                    self.due_in(outcome.delay)
                return outcome

    def report(self, attempt: Attempt, outcome: Outcome, **measures: float) -> None:
        job = attempt.job
        self._counters.add("job_outcomes_total", kind=job.kind, outcome=outcome.ending.value)
        write = {Ending.FAIL: log.error, Ending.RETRY: log.warning}.get(outcome.ending, log.info)
        write(
            "job ended",
            job_id=str(job.id),
            kind=job.kind,
            attempt=job.attempts,
            outcome=outcome.ending.value,
            **({"reason": outcome.reason} if outcome.reason else {}),
            **measures,
        )
