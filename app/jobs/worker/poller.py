"""The safety net under the messages: wakes due jobs and rescues lapsed leases, in every worker."""

import math
import threading
import time
from collections.abc import Callable

import structlog

from app.db import Database, outage
from app.jobs.attempt import JobKind
from app.jobs.store import leases, upkeep
from app.jobs.store.counters import Counters
from app.jobs.store.upkeep import Survey
from app.jobs.worker.outcomes import Ending, backoff
from app.logs import describe

MAX_ERROR_GAP_SECONDS = 30
# A due row that another worker has locked must not make this one spin.
MIN_GAP_SECONDS = 0.02

log = structlog.get_logger()


class Poller:
    """Polls every `interval`, and at the moment when the next job falls due or the next lease ends."""

    def __init__(self, db: Database, kinds: dict[str, JobKind], counters: Counters, interval: float) -> None:
        self._db = db
        self._kinds = kinds
        self._counters = counters
        self._interval = interval
        self._next_poll = 0.0
        self._no_rescue_before = 0.0
        self._stopped = False
        self._changed = threading.Condition()

    def due_in(self, seconds: float) -> None:
        """Poll no later than this."""
        with self._changed:
            self._next_poll = min(self._next_poll, time.monotonic() + max(seconds, MIN_GAP_SECONDS))
            self._changed.notify()

    def stop(self) -> None:
        with self._changed:
            self._stopped = True
            self._changed.notify()

    def run(self, act_on: Callable[[Survey], None]) -> None:
        errors = 0
        while self._wait():
            self._counters.add("poll_iterations_total")
            try:
                survey = self.poll()
                act_on(survey)
            except Exception as error:
                errors += 1
                gap = backoff(errors, self._interval, max(self._interval, MAX_ERROR_GAP_SECONDS))
                self._counters.add("poll_errors_total")
                log.error("poll failed", error=describe(outage(error) or error), next_in_s=round(gap, 2))
                self._no_rescue_before = math.inf
            else:
                errors = 0
                gap = (
                    self._interval if survey.next_due_in is None else min(self._interval, survey.next_due_in)
                )
            self.due_in(gap)

    def poll(self) -> Survey:
        with self._db.transaction() as tx:
            # Leases that ran out while the database was away prove nothing: give their owners time to renew.
            may_rescue = time.monotonic() >= self._no_rescue_before and not upkeep.just_restarted(tx)
            crashed = upkeep.rescue(tx, self._kinds) if may_rescue else []
            upkeep.release_due(tx)
            survey = upkeep.survey(tx, self._kinds)
        self._no_rescue_before = min(self._no_rescue_before, time.monotonic() + leases.LEASE.total_seconds())
        for job, crashes in crashed:
            log.warning("lease lapsed", job_id=str(job.id), kind=job.kind, crashes=crashes)
            self._counters.add("job_crashes_total", kind=job.kind)
            if crashes >= leases.MAX_CRASHES:
                self._counters.add("job_outcomes_total", kind=job.kind, outcome=Ending.FAIL.value)
        return survey

    def _wait(self) -> bool:
        with self._changed:
            while not self._stopped and (remaining := self._next_poll - time.monotonic()) > 0:
                self._changed.wait(remaining)
            self._next_poll = math.inf
            return not self._stopped
