"""The one place that decides how an attempt that raised has ended, and writes it to the row."""

import random
import traceback
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

import sqlalchemy as sa

from app import db
from app.errors import SortroomError
from app.jobs.attempt import Attempt, JobKind
from app.jobs.errors import Hold, Transient, Wait, moment_in
from app.jobs.states import Status
from app.jobs.store import leases
from app.jobs.store.leases import End, Job
from app.logs import describe
from app.settings import Settings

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


def backoff(failures: int, least: float, most: float) -> float:
    """A gap that doubles with each failure, jittered so that jobs which failed together return apart."""
    upper = min(most, least * 2 ** min(failures, 32))
    return random.uniform(max(least, upper / 2), upper)


def judge(error: Exception, job: Job, kind: JobKind, settings: Settings) -> Outcome:
    if cause := db.outage(error):
        error = Wait(f"{cause} Waiting", OUTAGE_WAIT_SECONDS)
    if isinstance(error, Wait):
        return Outcome(Ending.HOLD if isinstance(error, Hold) else Ending.WAIT, error.note, error.seconds)
    if not (isinstance(error, Transient | ConnectionError | TimeoutError) or db.is_contention(error)):
        return Outcome(Ending.FAIL, str(error) if isinstance(error, SortroomError) else _as_bug(error))
    if kind.patience:
        exhausted = job.started_at - job.enqueued_at > kind.patience
    else:
        exhausted = job.attempts > settings.max_retries
    if exhausted:
        return Outcome(Ending.FAIL, f"{describe(error)} (gave up after attempt {job.attempts})")
    delay = backoff(job.attempts, settings.min_backoff_seconds, settings.max_backoff_seconds)
    asked = error.not_before if isinstance(error, Transient) else None
    return Outcome(Ending.RETRY, describe(error), max(delay, asked or 0))


def _as_bug(error: Exception) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    place = f" in {Path(frames[-1].filename).name}:{frames[-1].lineno}" if frames else ""
    return f"{describe(error)}{place}. This is a fault in Sortroom; the worker's log has the traceback."


def record(tx: sa.Connection, outcome: Outcome, attempt: Attempt, kind: JobKind) -> None:
    """Write any ending but `done`. Raises `LeaseLost` if the attempt has no say any more."""
    if outcome.ending is Ending.FAIL:
        fail(tx, attempt.job, kind, outcome.reason, attempt.stages)
    elif outcome.ending is Ending.RETRY:
        note = f"{outcome.reason} (next attempt at {moment_in(outcome.delay)})"
        leases.postpone(tx, attempt.job, outcome.delay, note, error=outcome.reason)
    else:
        leases.postpone(tx, attempt.job, outcome.delay, outcome.reason, error=None)


def fail(
    tx: sa.Connection, job: Job, kind: JobKind, error: str, stages: dict[str, str] | None = None
) -> None:
    # The guarded move passes once, and the hook commits with it: hence exactly one alert.
    leases.finish(tx, job, End(Status.FAILED, stages=stages, error=error))
    kind.on_failed(tx, job, error)
