"""What a kind of job gives the engine, and what its handler gets in return."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import dramatiq
import sqlalchemy as sa

from app.db import Database
from app.jobs.errors import LeaseLost, Move
from app.jobs.lanes import TakeTurn
from app.jobs.queue import lanes_filled
from app.jobs.states import Status
from app.jobs.store import leases
from app.jobs.store.leases import End, Job, Wanted
from app.settings import Settings


class Attempt:
    """One run of a job. Read through `db`; write through `transaction`."""

    def __init__(
        self,
        db: Database,
        job: Job,
        wanted_next: Callable[[], Wanted | None] = lambda: None,
        due_in: Callable[[float], None] = lambda seconds: None,
        wake: Callable[[str], None] = lambda lane: None,
    ) -> None:
        self.db = db
        self.job = job
        self.next_job: Job | None = None  # claimed by the commit that finished this one
        self.has_claimed = False  # that commit looked for one
        self.batch: list[Job] = []  # the jobs that end with this one
        self.due_in = due_in  # tells this worker's timer of a job that the handler has scheduled
        self._wanted_next, self._wake = wanted_next, wake
        self.stages: dict[str, str] = {}
        self.status: Status | None = None
        self.is_settling = self.is_abandoned = False
        self._result: object = None

    @property
    def is_ending(self) -> bool:
        """The work is over, and only the row is left to write."""
        return self.status is not None or self.is_settling

    def passed(self, stage: str) -> None:
        """Note the time at which a stage ended. It is stored when the job finishes."""
        self.stages[stage] = datetime.now(UTC).isoformat()

    @contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        """Commits only while this attempt owns the job, else raises `LeaseLost`. Do no slow work inside."""
        self.stop_if_abandoned()
        try:
            with self.db.transaction() as tx, lanes_filled(tx) as lanes:
                yield tx
                # Last, so that whoever holds a job's row waits for no other lock.
                if self.status:
                    end, wanted = End(self.status, self._result, self.stages), self._wanted_next()
                    self.next_job = leases.finish_and_commit(
                        tx, self.job, self.batch, end, wanted, self._writes
                    )
                    self.has_claimed = wanted is not None
                else:
                    leases.lock_lease(tx, self.job)
        except BaseException:
            self.status = None
            raise
        for lane in lanes:
            self._wake(lane)

    def take_along(self, most: int) -> list[Job]:
        """Claim more due jobs of this kind and lane, for work that is cheaper in one go.

        They are completed when this one finishes, and otherwise go back to the queue. A job that has
        failed or crashed before gets no company, so that none is blamed twice for another.
        """
        if self.job.attempts == 1 and not self.job.crashes:
            with self.db.statements() as connection:
                self.batch += leases.claim_batch(connection, self.job, most)
        return self.batch

    def move_to(self, lane: str) -> None:
        """Unless the job is in this lane, end the attempt, so that it starts again there."""
        if self.job.lane != lane:
            raise Move(lane)

    def stop_if_abandoned(self) -> None:
        if self.is_abandoned:
            raise LeaseLost(self.job.id)

    def finish(
        self,
        result: object = None,
        status: Status = Status.COMPLETED,
        *,
        writes: Callable[[], None] = lambda: None,
    ) -> None:
        """End the job with the commit of the open `transaction`.

        `writes` runs just before. Its statements share the commit's round trip, and so may return no rows.
        """
        self.status, self._result, self._writes = status, result, writes


@dataclass(frozen=True)
class JobKind:
    name: str
    handle: Callable[[Attempt], None]
    """Does the work. If it returns without having finished the job, the job is completed."""

    rank: int
    """Within a lane, a free slot goes to the lowest rank that has a job due. Equal ranks take turns."""

    on_failed: Callable[[sa.Connection, Job, str], None] = lambda tx, job, error: None
    """Called once, inside the transaction that moves the job to `failed`."""

    patience: timedelta | None = None
    """If set, retry for this long, whatever `MAX_RETRIES` says."""

    labels: Callable[[Job], Mapping[str, str]] = lambda job: {}
    """More labels for `jobs_polled_total`. Keep their values few."""

    declare_actors: Callable[[Settings, dramatiq.Broker, TakeTurn], None] = lambda settings, broker, turn: (
        None
    )
    """For a kind with lanes of its own. Any other runs in the lane for bulk work."""
