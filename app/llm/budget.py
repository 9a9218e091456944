"""Requests and tokens a minute, shared by all workers through one row.

A call may start once the calls before it are paid off, whatever its own size, so small ones cannot starve a
large one. Jobs that must wait stand in a line, which books nothing: each is told by when its turn should
come, and the first is woken for the exact moment.
"""

from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from typing import Any
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from app.jobs.errors import Hold, Wait
from app.jobs.states import OPEN
from app.jobs.store import upkeep
from app.jobs.store.tables import jobs, paused_kinds
from app.llm.model import TooLong
from app.llm.tables import llm_budgets, llm_line

URGENT, BULK = 0, 1
WAITING = "waiting for quota"

# Our clock and the provider's differ by the network's jitter.
_SHARE = 0.98
# A job is woken this much early and sleeps the rest, so that the time it takes to wake wastes no budget.
_LEAD = timedelta(seconds=0.3)
# Tokens left unused for this long can still be spent. More would allow bursts, which providers refuse.
_CREDIT = timedelta(seconds=1)
_LEAST_WAIT = timedelta(seconds=0.1)
_NEAR_THE_FRONT, _SLACK = 2, timedelta(seconds=5)

_Row = sa.Row[*tuple[Any, ...]]


@dataclass(frozen=True)
class Budget:
    name: str
    rpm: int
    tpm: int
    daily_tokens: int | None = None

    @property
    def largest_call(self) -> int:
        """Short of the whole, as our count of a text's tokens is a guess."""
        return min(int(self.tpm * 0.9), self.daily_tokens or self.tpm)

    def check_size(self, tokens: int) -> None:
        if tokens > self.largest_call:
            raise TooLong("The text needs more tokens than LLM_RATE_LIMIT_TPM or LLM_DAILY_TOKENS allow.")

    def seconds_for(self, tokens: int) -> float:
        """How long a call of this size holds up the next."""
        return max(self._time_for(tokens), self._gap).total_seconds()

    def take(self, tx: sa.Connection, job_id: UUID, tokens: int, rank: int) -> float | Wait:
        """Seconds to sleep before the call. Or else the job joins the line, and gets what it should raise."""
        state = self._lock(tx)
        start = self._start(state, tokens)
        mine = llm_line.c.job_id == job_id, llm_line.c.budget == self.name
        since = tx.scalar(sa.select(llm_line.c.since).where(*mine)) or state.now
        ahead = self._line(sa.func.count(), sa.func.coalesce(sa.func.sum(llm_line.c.tokens), 0))
        is_ahead = sa.tuple_(llm_line.c.rank, llm_line.c.since) < sa.tuple_(
            sa.literal(rank), sa.literal(since)
        )
        calls_ahead, tokens_ahead = tx.execute(ahead.where(is_ahead, llm_line.c.job_id != job_id)).one()

        if calls_ahead or start > state.now + _LEAD:
            self.join(tx, job_id, tokens, rank, since)
            behind = max(self._time_for(tokens_ahead), self._gap * calls_ahead, _LEAST_WAIT * calls_ahead)
            if calls_ahead > _NEAR_THE_FRONT:  # waking too early costs a slot, and the first is woken anyway
                behind = 2 * behind + _SLACK
            seconds = (max(start - _LEAD, state.now) + behind - state.now).total_seconds()
            return _wait(state, seconds)

        tx.execute(llm_line.delete().where(*mine))
        self._update(
            tx,
            tokens_free_at=max(state.tokens_free_at, start - _CREDIT) + self._time_for(tokens),
            requests_free_at=start + self._gap,
            day=state.now.date(),
            tokens_today=_spent_today(state) + tokens,
        )
        return float((start - state.now).total_seconds())

    def join(self, tx: sa.Connection, job_id: UUID, tokens: int, rank: int, since: datetime) -> None:
        place = insert(llm_line).values(
            job_id=job_id, budget=self.name, rank=rank, since=since, tokens=tokens
        )
        tx.execute(place.on_conflict_do_update(constraint=llm_line.primary_key, set_={"tokens": tokens}))

    def correct(self, tx: sa.Connection, *, taken: int, charged: int, used: int) -> None:
        """Put what a call counted against the limit, and what it used, in place of the estimate."""
        self._update(
            tx,
            tokens_free_at=llm_budgets.c.tokens_free_at + self._time_for(charged - taken),
            tokens_today=sa.func.greatest(llm_budgets.c.tokens_today + used - taken, 0),
        )

    def left_late(self, tx: sa.Connection) -> None:
        """The gap to the next call counts from now, and not from when this one should have left."""
        free_at = sa.func.greatest(llm_budgets.c.requests_free_at, sa.func.clock_timestamp() + self._gap)
        self._update(tx, requests_free_at=free_at)

    def answered(self, tx: sa.Connection) -> None:
        self._update(tx, hold=None, refused_since=None)

    def pause(self, tx: sa.Connection, seconds: float) -> timedelta:
        """Stop everyone, after a 429. Returns for how long the provider has refused every call."""
        state = self._lock(tx)
        until = max(state.paused_until, state.now + timedelta(seconds=seconds))
        since = state.refused_since or state.now
        self._update(tx, paused_until=until, refused_since=since)
        refused_for: timedelta = state.now - since
        return refused_for

    def hold(self, tx: sa.Connection, cause: str, seconds: float) -> bool:
        """Stop everyone until a person has acted. True if nobody has been told of this cause yet."""
        state = self._lock(tx)
        self._update(
            tx, paused_until=max(state.paused_until, state.now + timedelta(seconds=seconds)), hold=cause
        )
        return bool(state.hold != cause)

    def wake_first(self, tx: sa.Connection) -> float | None:
        """Schedule the first in line for the moment when there is room. Returns the seconds until then."""
        in_order = self._line(llm_line.c.job_id, llm_line.c.tokens).order_by(
            llm_line.c.rank, llm_line.c.since
        )
        if (first := tx.execute(in_order.limit(1)).first()) is None:
            ended = (
                sa.select(jobs.c.status).where(jobs.c.id == llm_line.c.job_id).scalar_subquery().not_in(OPEN)
            )
            tx.execute(llm_line.delete().where(llm_line.c.budget == self.name, ended))
            return None
        state = self._lock(tx)
        seconds: float = (self._start(state, first.tokens) - _LEAD - state.now).total_seconds()
        upkeep.bring_forward(tx, first.job_id, _wait(state, seconds))
        return seconds

    @property
    def _gap(self) -> timedelta:
        """Sixty a minute may be enforced as one a second."""
        return timedelta(minutes=1) / (self.rpm * _SHARE)

    def _time_for(self, tokens: int) -> timedelta:
        return timedelta(minutes=tokens / (self.tpm * _SHARE))

    def _start(self, state: _Row, tokens: int) -> datetime:
        start: datetime = max(state.now, state.tokens_free_at, state.requests_free_at, state.paused_until)
        if self.daily_tokens and _spent_today(state) + tokens > self.daily_tokens:
            return max(start, datetime.combine(state.now.date() + timedelta(days=1), time(), UTC))
        return start

    def _line(self, *columns: sa.ColumnElement[Any]) -> sa.Select[*tuple[Any, ...]]:
        """A job that was cancelled or paused holds up nobody."""
        may_run = jobs.c.status.in_(OPEN), jobs.c.kind.not_in(sa.select(paused_kinds.c.kind))
        return (
            sa.select(*columns)
            .select_from(llm_line.join(jobs))
            .where(llm_line.c.budget == self.name, *may_run)
        )

    def _lock(self, tx: sa.Connection) -> _Row:
        row = insert(llm_budgets).values(name=self.name)
        row = row.on_conflict_do_update(index_elements=[llm_budgets.c.name], set_={"name": self.name})
        return tx.execute(row.returning(llm_budgets, sa.func.clock_timestamp().label("now"))).one()

    def _update(self, tx: sa.Connection, **values: object) -> None:
        tx.execute(llm_budgets.update().where(llm_budgets.c.name == self.name).values(**values))


def _wait(state: _Row, seconds: float) -> Wait:
    return Hold(state.hold, seconds) if state.hold else Wait(WAITING, seconds)


def _spent_today(state: _Row) -> int:
    return int(state.tokens_today) if state.day == state.now.date() else 0
