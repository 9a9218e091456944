"""Turn a wake-up into work: take a slot, then claim and run jobs until none is due.

Each turn has a thread of its own. Python cannot break into a blocking call, so a job that must stop is
told to, and left behind: its lease is gone, so it can write nothing, and its slot is free at once.
"""

import random
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from uuid import UUID, uuid4

import structlog
from dramatiq.threading import Interrupt, raise_thread_exception

from app.db import Database
from app.jobs.attempt import Attempt, JobKind
from app.jobs.shutdown import Shutdown
from app.jobs.store import leases, upkeep
from app.jobs.store.leases import Job, Wanted
from app.jobs.worker.executor import Executor
from app.jobs.worker.outcomes import Ending
from app.jobs.worker.slots import Slots, Turn
from app.logs import describe

# How long a suspect waits for its neighbours to end. Past that it runs beside them, or one long job
# would keep the whole worker from claiming.
CLEARING_SECONDS = 3

log = structlog.get_logger()


class Abandoned(Interrupt):
    """Raised inside a job that has been left behind. `except Exception` does not catch it."""


@dataclass
class Runner:
    db: Database
    kinds: dict[str, JobKind]
    executor: Executor
    slots: Slots
    shutdown: Shutdown
    job_timeout: float
    wake: Callable[[], None]
    worker_id: UUID = field(default_factory=uuid4)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def start_turn(self) -> Turn | None:
        """None if there is no room. Nothing is missed then: turns claim until none is due, or wake again."""
        turn = None if self.shutdown.requested else self.slots.take()
        if turn:
            threading.Thread(target=self._take_turn, args=(turn,), name="turn", daemon=True).start()
        return turn

    def running(self) -> list[tuple[Turn, Attempt]]:
        with self._lock:
            return [(turn, turn.attempt) for turn in self.slots.turns if turn.attempt]

    def abandon(self, turn: Turn, attempt: Attempt) -> bool:
        """Stop waiting for an attempt, unless it has ended meanwhile."""
        with self._lock:
            if turn.attempt is not attempt:
                return False
            turn.attempt = None
            self.slots.release(turn)
            raise_thread_exception(turn.thread_id, Abandoned)  # type: ignore[no-untyped-call]
        self.wake()
        return True

    def _take_turn(self, turn: Turn) -> None:
        turn.thread_id = threading.get_ident()
        more_may_be_due = False
        try:
            more_may_be_due = self._work(turn)
        except Abandoned:
            pass
        except Exception as error:
            log.warning("turn cut short; the poller will start another", error=describe(error))
        finally:
            self.slots.release(turn)
        if more_may_be_due:
            self.wake()

    def _work(self, turn: Turn) -> bool:
        """Run jobs. True if the turn ended for any other reason than an empty queue."""
        if turn.alone:
            self.slots.wait_until_at_most(1, CLEARING_SECONDS)
        job = self._claim(turn)
        if job:
            self.wake()  # where there was one job there may be more, and another slot may be free
        while job:
            attempt = Attempt(self.db, job, lambda: self._wanted(turn), self.executor.due_in)
            if not self._run(turn, attempt):
                return True
            job = attempt.next_job or self._claim(turn)
        return turn.alone or self._wanted(turn) is None

    def _wanted(self, turn: Turn) -> Wanted | None:
        if self.shutdown.requested or self.slots.must_yield(turn) or turn.ended.is_set():
            return None
        order = sorted(self.kinds, key=lambda name: (self.kinds[name].rank, random.random()))
        return Wanted(self.worker_id, order, suspect=turn.alone)

    def _claim(self, turn: Turn) -> Job | None:
        if (wanted := self._wanted(turn)) is None:
            return None
        with self.db.statements() as connection:
            upkeep.release_due(connection)
            return leases.claim(connection, wanted)

    def _run(self, turn: Turn, attempt: Attempt) -> bool:
        """True if the turn may go on."""
        turn.deadline = time.monotonic() + self.job_timeout
        turn.attempt = attempt
        try:
            turn.outcome = self.executor.run(attempt)
        finally:
            with self._lock:
                turn.attempt = None
        # A retry and a failure go back to the actor, for Dramatiq to act on.
        return not turn.ended.is_set() and turn.outcome.ending not in (Ending.RETRY, Ending.FAIL)
