"""The one place that decides how an attempt that raised has ended, and writes it to the row."""

import random
import traceback
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

import sqlalchemy as sa

from app import db
from app.errors import SortroomError
from app.jobs.attempt import Attempt, JobKind
from app.jobs.errors import Hold, Move, Refused, Throttled, Transient, Wait, moment_in
from app.jobs.lanes import Lane, is_transient
from app.jobs.states import Status
from app.jobs.store import leases, outages
from app.jobs.store.leases import End, Job
from app.logs import describe

OUTAGE_WAIT_SECONDS = 1


class Ending(StrEnum):
    DONE = "done"
    WAIT = "wait"
    HOLD = "hold"
    RETRY = "retry"
    FAIL = "fail"
    LOST = "lost"  # cancelled, taken over or put back: whoever took the lease has written the row


@dataclass(frozen=True, slots=True)
class Outcome:
    ending: Ending
    reason: str = ""
    delay: float = 0
    moves_to: str | None = None  # another lane


def backoff(failures: int, least: float, most: float) -> float:
    """A gap that doubles with each failure, jittered so that jobs which failed together return apart."""
    upper = min(most, least * 2 ** min(failures, 32))
    return random.uniform(max(least, upper / 2), upper)


def judge(error: BaseException, job: Job, kind: JobKind, lane: Lane) -> Outcome:
    if cause := db.outage(error):
        error = Wait(f"{cause} Waiting", OUTAGE_WAIT_SECONDS)
    if isinstance(error, Move):
        return Outcome(Ending.WAIT, str(error), moves_to=error.lane)
    if isinstance(error, Wait):
        return Outcome(Ending.HOLD if isinstance(error, Hold) else Ending.WAIT, error.note, error.seconds)
    if not is_transient(error):
        return Outcome(Ending.FAIL, str(error) if isinstance(error, SortroomError) else _as_bug(error))
    if kind.patience:
        may_retry = job.started_at - job.enqueued_at <= kind.patience
    else:
        may_retry = lane.retry_when(job.attempts - 1, error)
    if not may_retry:
        return Outcome(Ending.FAIL, f"{describe(error)} (gave up after attempt {job.attempts})")
    return Outcome(Ending.RETRY, describe(error), _gap(job.attempts, error, lane))


def _gap(failures: int, error: BaseException, lane: Lane) -> float:
    asked = error.not_before if isinstance(error, Transient) else None
    return max(backoff(failures, lane.min_backoff / 1000, lane.max_backoff / 1000), asked or 0)


def _as_bug(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    place = f" in {Path(frames[-1].filename).name}:{frames[-1].lineno}" if frames else ""
    return f"{describe(error)}{place}. This is a fault in Sortroom; the worker's log has the traceback."


def record(tx: sa.Connection, error: BaseException, attempt: Attempt, kind: JobKind, lane: Lane) -> Outcome:
    """Write any ending but `done`. Raises `LeaseLost` if the attempt has no say any more."""
    job, outcome = attempt.job, judge(error, attempt.job, kind, lane)
    if lane.is_probed and _blames_the_server(error, job):
        failures = outages.count_failure(tx, lane.name, describe(error))
        gap = error.seconds if isinstance(error, Wait) else _gap(failures, error, lane)
        outages.close(tx, lane.name, gap)
        outcome = replace(outcome, delay=gap)
    if outcome.ending is Ending.FAIL:
        fail(tx, job, kind, outcome.reason, attempt.stages)
    elif outcome.ending is Ending.RETRY:
        note = f"{outcome.reason} (next attempt at {moment_in(outcome.delay)})"
        leases.postpone(tx, job, outcome.delay, note, error=outcome.reason)
    elif outcome.moves_to:
        leases.move(tx, job, outcome.moves_to, outcome.reason)
    else:
        leases.postpone(tx, job, outcome.delay, outcome.reason, error=None)
    return outcome


def _blames_the_server(error: BaseException, job: Job) -> bool:
    if isinstance(error, Refused):  # The second time it is likelier the job, and must not hold up the rest.
        return job.attempts == 1
    return isinstance(error, Transient | ConnectionError | TimeoutError | Throttled | Hold)


def fail(
    tx: sa.Connection, job: Job, kind: JobKind, error: str, stages: dict[str, str] | None = None
) -> None:
    # The guarded move passes once, and the hook commits with it: hence exactly one alert.
    leases.finish(tx, job, End(Status.FAILED, stages=stages, error=error))
    kind.on_failed(tx, job, error)
