"""The safety net under the messages: wakes due jobs and rescues lapsed leases, in every worker."""

import math
import threading
import time
from collections.abc import Callable, Collection

import sqlalchemy as sa
import structlog

from app.db import Database, SchemaBehind, outage
from app.jobs.attempt import JobKind
from app.jobs.store import leases, upkeep
from app.jobs.store.counters import Counters
from app.jobs.store.leases import Job
from app.jobs.store.upkeep import Survey
from app.jobs.worker import outcomes
from app.jobs.worker.executor import Alerts
from app.logs import describe

MAX_ERROR_GAP_SECONDS = 10
# A due row that another worker has locked must not make this one spin.
MIN_GAP_SECONDS = 0.02

log = structlog.get_logger()


class Poller:
    """Polls every `interval`, and at the moment when the next job falls due or the next lease ends."""

    def __init__(
        self, db: Database, kinds: dict[str, JobKind], counters: Counters, alerts: Alerts, interval: float
    ) -> None:
        self._db = db
        self._kinds = kinds
        self._counters = counters
        self._alerts = alerts
        self._interval = interval
        self._next_poll = self._last_poll = 0.0
        self._stopped = False
        self._changed = threading.Condition()

    def due_in(self, seconds: float) -> None:
        """Poll no later than this."""
        with self._changed:
            due = max(time.monotonic() + seconds, self._last_poll + MIN_GAP_SECONDS)
            self._next_poll = min(self._next_poll, due)
            self._changed.notify()

    def stop(self) -> None:
        with self._changed:
            self._stopped = True
            self._changed.notify()

    def run(
        self, lanes: Collection[str], may_rescue: Callable[[], bool], act_on: Callable[[Survey], None]
    ) -> None:
        errors = 0
        while self._wait():
            self._counters.add("poll_iterations_total")
            try:
                survey = self._poll(lanes, may_rescue)
                act_on(survey)
            except Exception as error:
                errors += 1
                gap = outcomes.backoff(errors, self._interval, max(self._interval, MAX_ERROR_GAP_SECONDS))
                self._counters.add("poll_errors_total")
                log.error("poll failed", error=describe(outage(error) or error), next_in_s=round(gap, 2))
                if isinstance(outage(error), SchemaBehind):
                    self._alerts.schema_is_behind()
            else:
                errors = 0
                gap = min(self._interval, math.inf if survey.next_due_in is None else survey.next_due_in)
            self.due_in(gap)

    def _poll(self, lanes: Collection[str], may_rescue: Callable[[], bool]) -> Survey:
        with self._db.transaction() as tx:
            lapsed = leases.lapsed(tx, self._kinds)
            # Asked afterwards, as the database may have stood still in between.
            crashed = lapsed if lapsed and not upkeep.just_restarted(tx) and may_rescue() else []
            rescue(tx, crashed, self._kinds)
            upkeep.release_due(tx)
            survey = upkeep.survey(tx, lanes, self._kinds)
        for job in crashed:
            log.warning("lease lapsed", job_id=str(job.id), kind=job.kind, crashes=job.crashes + 1)
            self._counters.add("job_crashes_total", kind=job.kind)
            if job.crashes + 1 >= leases.MAX_CRASHES:
                self._counters.add("job_outcomes_total", kind=job.kind, outcome=outcomes.Ending.FAIL.value)
        if lapsed and not crashed:
            self.due_in(1)
        return survey

    def _wait(self) -> bool:
        with self._changed:
            while not self._stopped and (remaining := self._next_poll - time.monotonic()) > 0:
                self._changed.wait(remaining)
            self._next_poll, self._last_poll = math.inf, time.monotonic()
            return not self._stopped


def rescue(tx: sa.Connection, lapsed: list[Job], kinds: dict[str, JobKind]) -> None:
    """Queue the jobs of dead workers again, or fail those that keep killing them."""
    for job in lapsed:
        leases.count_crash(tx, job)
        if (crashes := job.crashes + 1) < leases.MAX_CRASHES:
            leases.requeue(tx, job)
        else:
            error = f"Its worker died {crashes} times while running it. Check the worker's memory limit."
            outcomes.fail(tx, job, kinds[job.kind], error)
