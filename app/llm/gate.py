"""Every call to a provider passes here: budget before, record and correction after, and one pause for all."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

import sqlalchemy as sa

from app.db import outage
from app.jobs.attempt import Attempt
from app.jobs.errors import Hold, Wait
from app.llm.budget import WAITING, Budget
from app.llm.faults import Blocked, TooFast
from app.llm.model import CutOff, TooLong
from app.llm.provider import Usage
from app.llm.tables import llm_calls

ANSWERED = "answered"
# Past this, refusals are no longer a matter of pace.
_REFUSED_TOO_LONG = timedelta(hours=1)
_ALWAYS_REFUSED = "The provider has refused every call for an hour. Lower LLM_RATE_LIMIT_RPM and _TPM."
_LATE_SECONDS = 0.01

OnHold = Callable[[sa.Connection, str], None]


@dataclass
class Call:
    """What is about to be sent. Whoever sends it fills in `usage` and `charged`."""

    purpose: str
    provider: str
    host: str
    model: str
    tokens: int
    charged: int
    images: int = 0
    usage: Usage | None = None


@dataclass(frozen=True)
class Gate:
    budget: Budget
    on_hold: OnHold
    hold_seconds: float

    @contextmanager
    def passing(self, attempt: Attempt, call: Call, rank: int) -> Iterator[None]:
        """Enter when it is this job's turn, or raise `Wait`. A provider's refusal becomes a `Wait` too."""
        self.budget.check_size(call.tokens)
        call_id = self._enter(attempt, call, rank)
        try:
            yield
        except Exception as error:
            can_never_fit = (
                isinstance(error, TooFast) and error.token_limit and call.tokens > error.token_limit
            )
            fault = TooLong() if can_never_fit else error
            raise self._leave(attempt, call_id, call, rank, fault) or fault from None
        try:
            self._leave(attempt, call_id, call, rank, None)
        except Exception as error:
            if not outage(error):  # the answer is paid for, and worth more than its record
                raise

    def _enter(self, attempt: Attempt, call: Call, rank: int) -> int:
        with attempt.transaction() as tx:
            turn = self.budget.take(tx, attempt.job.id, call.tokens, rank)
            taken_at = time.monotonic()
            if not isinstance(turn, Wait):
                sent = {
                    name: getattr(call, name) for name in ("purpose", "provider", "host", "model", "images")
                }
                record = llm_calls.insert().values(job_id=attempt.job.id, **sent)
                call_id: int = tx.execute(record.returning(llm_calls.c.id)).scalar_one()
            next_turn = self.budget.wake_first(tx)
        if next_turn is not None:
            attempt.due_in(next_turn)
        if isinstance(turn, Wait):
            raise turn
        time.sleep(max(taken_at + turn - time.monotonic(), 0))
        if time.monotonic() - (taken_at + turn) > _LATE_SECONDS:
            with attempt.db.statements() as connection:
                self.budget.left_late(connection)
        return call_id

    def _leave(
        self, attempt: Attempt, call_id: int, call: Call, rank: int, error: Exception | None
    ) -> Wait | None:
        """Not guarded by the lease: the tokens are spent, whoever owns the job now."""
        usage, wait = call.usage or Usage(), None
        outcome = type(error).__name__ if error else ANSWERED
        with attempt.db.transaction() as tx:
            self.budget.correct(tx, taken=call.tokens, charged=call.charged, used=usage.total)
            tx.execute(
                llm_calls.update().where(llm_calls.c.id == call_id).values(outcome=outcome, **vars(usage))
            )
            if call.usage:
                self.budget.answered(tx)
            if isinstance(error, TooFast | Blocked):
                wait = self._stop_everyone(tx, error)
                self.budget.join(tx, attempt.job.id, call.tokens, rank, since=attempt.job.enqueued_at)
            next_turn = self.budget.wake_first(tx)
        if next_turn is not None:
            attempt.due_in(next_turn)
        return wait

    def _stop_everyone(self, tx: sa.Connection, refusal: TooFast | Blocked) -> Wait:
        cause = str(refusal)
        if isinstance(refusal, TooFast):
            if self.budget.pause(tx, refusal.seconds) < _REFUSED_TOO_LONG:
                return Wait(WAITING, refusal.seconds)
            cause = _ALWAYS_REFUSED
        if self.budget.hold(tx, cause, self.hold_seconds):
            self.on_hold(tx, cause)
        return Hold(cause, self.hold_seconds)


def was_cut_off(attempt: Attempt, purpose: str) -> bool:
    """Whether an answer to this job was, since the job was last queued."""
    calls, job = llm_calls.c, attempt.job
    own = calls.job_id == job.id, calls.purpose == purpose, calls.sent_at >= job.enqueued_at
    with attempt.db.statements() as connection:
        return bool(connection.scalar(sa.select(sa.exists().where(*own, calls.outcome == CutOff.__name__))))
