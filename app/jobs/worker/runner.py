"""An actor's turn: claim and run its lane's jobs, until none is due or another lane wants the slot.

The jobs run in a thread beside the actor's, which keeps the time. Python cannot break into a blocking call,
so a job that must stop is left behind: its lease is gone, so it can write nothing, and its slot is free at
once. No exception is thrown into it, as that could land between taking a lock and the `try` that frees it.
"""

import math
import random
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from uuid import UUID, uuid4

import dramatiq
import structlog

from app.db import Database
from app.db.pipelines import pipelined
from app.jobs.attempt import Attempt, JobKind
from app.jobs.errors import Permanent, Transient
from app.jobs.shutdown import Shutdown
from app.jobs.store import leases, upkeep
from app.jobs.store.leases import Job, Wanted
from app.jobs.worker.executor import Executor
from app.jobs.worker.outcomes import Ending, Outcome
from app.jobs.worker.slots import Slots
from app.logs import describe

# A turn keeps its slot at least this long, or two lanes with quick jobs would swap it after each.
SHORTEST_TURN_SECONDS = 0.1

log = structlog.get_logger()


@dataclass(eq=False)
class Turn:
    lane: str
    is_alone: bool
    began: float = field(default_factory=time.monotonic)
    job_began: float = field(default_factory=time.monotonic)
    attempt: Attempt | None = None
    outcome: Outcome | None = None
    ran_dry: bool = False
    ended: threading.Event = field(default_factory=threading.Event)


@dataclass
class Runner:
    db: Database
    kinds: dict[str, JobKind]
    executor: Executor
    slots: Slots
    shutdown: Shutdown
    job_timeout: float
    wake: Callable[[str], None]
    worker_id: UUID = field(default_factory=uuid4)
    _turns: set[Turn] = field(default_factory=set)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def take_turn(self, lane: str) -> None:
        """A retry and a failure are raised for Dramatiq to act on, once the row says so."""
        with self.slots.turn(lane) as is_alone:
            turn = Turn(lane, is_alone)
            with self._lock:
                self._turns.add(turn)
            try:
                threading.Thread(target=self._work, args=(turn,), name=lane, daemon=True).start()
                self._keep_time(turn)
            finally:
                with self._lock:
                    self._turns.remove(turn)
        if is_alone or not turn.ran_dry:
            self.wake(lane)
        match turn.outcome:
            case Outcome(Ending.RETRY, reason, delay):
                raise dramatiq.Retry(reason, delay=math.ceil(delay * 1000))
            case Outcome(Ending.FAIL, reason):
                raise Permanent(reason)

    def running(self) -> list[Attempt]:
        with self._lock:
            return [turn.attempt for turn in self._turns if turn.attempt]

    def abandon(self, attempt: Attempt) -> bool:
        """Stop waiting for an attempt, unless it has ended meanwhile."""
        with self._lock:
            turn = next((turn for turn in self._turns if turn.attempt is attempt), None)
            if turn:
                turn.attempt, attempt.is_abandoned = None, True
                turn.ended.set()
            return turn is not None

    def abandon_all(self) -> None:
        for attempt in self.running():
            self.abandon(attempt)
        with self._lock:
            for turn in self._turns:  # These are stuck in a claim.
                turn.ended.set()

    def _keep_time(self, turn: Turn) -> None:
        while not turn.ended.wait(max(turn.job_began + self.job_timeout - time.monotonic(), 0.05)):
            attempt, is_overdue = turn.attempt, time.monotonic() > turn.job_began + self.job_timeout
            if attempt and is_overdue and not attempt.is_ending and self.abandon(attempt):
                error = Transient(f"It timed out after {self.job_timeout:g} s (JOB_TIMEOUT_SECONDS).")
                turn.outcome = self.executor.settle(attempt, error)
                self.executor.report(attempt, turn.outcome)

    def _work(self, turn: Turn) -> None:
        try:
            job = self._claim(turn)
            while job:
                job = self._run(turn, job)
        except Exception as error:
            turn.ran_dry = True  # To wake the lane again would only spin.
            log.warning("turn cut short; the poller will start another", error=describe(error))
        finally:
            turn.ended.set()

    def _wanted(self, turn: Turn) -> Wanted | None:
        """None if the turn must end."""
        if self.shutdown.requested or turn.ended.is_set():
            return None
        has_had_its_time = time.monotonic() - turn.began > SHORTEST_TURN_SECONDS
        gives_way = self.slots.must_clear(turn.lane) or (has_had_its_time and self.slots.is_wanted(turn.lane))
        if gives_way and not turn.is_alone:
            return None
        order = sorted(self.kinds, key=lambda name: (self.kinds[name].rank, random.random()))
        return Wanted(self.worker_id, order, turn.is_alone, turn.lane)

    def _claim(self, turn: Turn) -> Job | None:
        if (wanted := self._wanted(turn)) is None:
            return None
        with self.db.statements() as connection:
            with pipelined(connection):
                upkeep.release_due(connection)
                claimed = leases.send_claim(connection, wanted)
                more = upkeep.next_in(connection, turn.lane)
            job = claimed.fetchone()
            if job and more.fetchone():
                self.wake(turn.lane)  # Another slot may be free, here or in another worker.
        turn.ran_dry = job is None
        return job

    def _run(self, turn: Turn, job: Job) -> Job | None:
        """Returns the next job."""
        attempt = Attempt(self.db, job, lambda: self._wanted(turn), self.executor.due_in, self.wake)
        turn.job_began, turn.attempt = time.monotonic(), attempt
        try:
            outcome = self.executor.run(attempt)
        finally:
            with self._lock:
                turn.attempt = None
        if attempt.is_abandoned:
            return None
        turn.outcome = outcome
        if outcome.ending in (Ending.RETRY, Ending.FAIL):
            return None
        if not attempt.has_claimed:
            return self._claim(turn)
        turn.ran_dry = attempt.next_job is None
        return attempt.next_job
