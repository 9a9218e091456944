"""What a kind of job gives the engine, and what its handler gets in return."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import sqlalchemy as sa

from app.db import Database
from app.jobs.states import Status
from app.jobs.store import leases
from app.jobs.store.leases import End, Job, Wanted


class Attempt:
    """One run of a job. Read through `db`; write through `transaction`."""

    def __init__(
        self,
        db: Database,
        job: Job,
        wanted_next: Callable[[], Wanted | None] = lambda: None,
        due_in: Callable[[float], None] = lambda seconds: None,
    ) -> None:
        self.db = db
        self.job = job
        self.next_job: Job | None = None  # claimed by the commit that finished this one
        self.due_in = due_in  # tells this worker's timer of a job that the handler has scheduled
        self._wanted_next = wanted_next
        self.stages: dict[str, str] = {}
        self.status: Status | None = None
        self.is_settling = False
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
        try:
            with self.db.transaction() as tx:
                yield tx
                # Last, so that whoever holds a job's row waits for no other lock.
                if self.status:
                    end = End(self.status, self._result, self.stages)
                    self.next_job = leases.finish_and_commit(tx, self.job, end, self._wanted_next())
                else:
                    leases.hold_on(tx, self.job)
        except BaseException:
            self.status = None
            raise

    def finish(self, result: object = None, status: Status = Status.COMPLETED) -> None:
        """End the job with the commit of the open `transaction`."""
        self.status, self._result = status, result


@dataclass(frozen=True)
class JobKind:
    name: str
    handle: Callable[[Attempt], None]
    """Does the work. If it returns without having finished the job, the job is completed."""

    rank: int
    """A free slot goes to the lowest rank that has a job due. Equal ranks take turns."""

    on_failed: Callable[[sa.Connection, Job, str], None] = lambda tx, job, error: None
    """Called once, inside the transaction that moves the job to `failed`."""

    patience: timedelta | None = None
    """If set, retry for this long, whatever `MAX_RETRIES` says."""

    labels: Callable[[Job], Mapping[str, str]] = lambda job: {}
    """More labels for `jobs_polled_total`. Keep their values few."""
