"""A document's parts and their jobs. Whatever writes here holds the lock on the document's own job."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from app.documents.accept import KIND
from app.documents.splitting import Span
from app.documents.tables import State, parts
from app.jobs.queue import enqueue
from app.jobs.states import OPEN
from app.jobs.store import family
from app.jobs.store.family import Progress
from app.jobs.store.tables import jobs

# Only this many parts of a document are jobs at a time. So the line for quota stays short, and a leaflet
# takes turns with a book that came first.
SIDE_BY_SIDE = 8
_TELLING_HALVES = 6  # Three parts that had to be split are no longer chance.

_IS_LEFT = parts.c.state.in_((State.PLANNED, State.STARTED))


@dataclass(frozen=True)
class Plan:
    tx: sa.Connection
    job_id: UUID
    priority: int

    @classmethod
    def locked(cls, tx: sa.Connection, job_id: UUID) -> "Plan":
        return cls(tx, job_id, family.lock(tx, job_id))

    def add(self, spans: Iterable[tuple[Span, float]], splits: int = 0) -> None:
        """Each with the seconds of budget that it is expected to take."""
        common = {"job_id": self.job_id, "state": State.PLANNED, "splits": splits}
        rows = [common | span._asdict() | {"seconds": seconds} for span, seconds in spans]
        self.tx.execute(insert(parts).on_conflict_do_nothing(), rows)

    def remove(self, span: Span) -> None:
        self.tx.execute(parts.delete().where(*_is(self.job_id, span)))

    def end(self, span: Span, fault: str | None = None) -> None:
        state = State.UNANSWERED if fault else State.ANSWERED
        self.tx.execute(
            parts.update()
            .where(*_is(self.job_id, span))
            .values(state=state, fault=fault, ended_at=sa.func.now())
        )

    def expect(self, seconds: float) -> None:
        """Correct the forecast, once a part has turned out to need much less of the budget."""
        too_high = (
            parts.c.job_id == self.job_id,
            parts.c.state == State.PLANNED,
            parts.c.seconds > seconds * 1.25,
        )
        self.tx.execute(parts.update().where(*too_high).values(seconds=seconds))

    def reopen_unanswered(self, before: datetime) -> None:
        stale = parts.c.job_id == self.job_id, parts.c.state == State.UNANSWERED, parts.c.ended_at < before
        self.tx.execute(parts.update().where(*stale).values(state=State.PLANNED, fault=None, ended_at=None))

    def advance(self, *, ending: UUID | None = None, call_seconds: float = 0) -> bool:
        """Start the next parts, unless one has failed, and report. True while any but `ending` is open."""
        unfinished = [job for job in family.unfinished(self.tx, self.job_id) if job.id != ending]
        running = sum(job.status in OPEN for job in unfinished)
        if running == len(unfinished):
            running += self._start(max(SIDE_BY_SIDE - running, 0))
        family.report(self.tx, self.job_id, self._progress(call_seconds))
        return running > 0

    def _start(self, most: int) -> int:
        planned = sa.select(parts.c.start, parts.c.stop, parts.c.splits).where(
            parts.c.job_id == self.job_id, parts.c.state == State.PLANNED
        )
        rows = self.tx.execute(planned.order_by(parts.c.start).limit(most)).all()
        for start, stop, splits in rows:
            self.tx.execute(
                parts.update().where(*_is(self.job_id, Span(start, stop))).values(state=State.STARTED)
            )
            payload = {"document": str(self.job_id), "span": [start, stop], "splits": splits}
            enqueue(self.tx, KIND, payload, priority=self.priority, parent_id=self.job_id)
        return len(rows)

    def _progress(self, call_seconds: float) -> Progress:
        """Documents take turns, so each of the others delays this one by as much work as both have left."""
        seconds = sa.func.coalesce(sa.func.sum(parts.c.seconds).filter(_IS_LEFT), 0)
        counts = sa.select(sa.func.count(), sa.func.count().filter(_IS_LEFT), seconds)
        total, left, own = self.tx.execute(counts.where(parts.c.job_id == self.job_id)).one()
        waiting = sa.select(jobs.c.id).where(jobs.c.status == sa.literal("scheduled", literal_execute=True))
        others = sa.select(seconds).where(parts.c.job_id.in_(waiting), parts.c.job_id != self.job_id)
        budget = own + sum(min(other, own) for other in self.tx.scalars(others.group_by(parts.c.job_id)))
        finish = datetime.now(UTC) + timedelta(seconds=max(budget, call_seconds * left))
        return Progress(
            done=total - left, total=total, unit="parts", expected_finish=finish if left else None
        )


def is_started(connection: sa.Connection, job_id: UUID, span: Span) -> bool:
    return bool(connection.scalar(sa.select(parts.c.state == State.STARTED).where(*_is(job_id, span))))


def is_always_split(connection: sa.Connection, job_id: UUID, splits: int) -> bool:
    """Whether several parts of this size were too much and none was answered. The next need not try."""
    smaller = sa.func.count().filter(parts.c.splits > splits)
    answered = sa.func.count().filter(parts.c.splits <= splits, parts.c.state == State.ANSWERED)
    is_hopeless = (smaller >= _TELLING_HALVES) & (answered == 0)
    return bool(connection.scalar(sa.select(is_hopeless).where(parts.c.job_id == job_id)))


def _is(job_id: UUID, span: Span) -> tuple[sa.ColumnElement[bool], ...]:
    return parts.c.job_id == job_id, parts.c.start == span.start, parts.c.stop == span.stop
