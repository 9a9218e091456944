from datetime import UTC, datetime, timedelta

import psycopg
import pytest
from hypothesis import given, strategies
from hypothesis import settings as hypothesis_settings
from sqlalchemy import exc

from app.jobs.attempt import JobKind
from app.jobs.broker import LocalWakeUps
from app.jobs.errors import Permanent, Transient, Wait
from app.jobs.lanes import Lane
from app.jobs.store.leases import Job
from app.jobs.worker.outcomes import backoff, judge
from app.replies import actors
from app.settings import Settings

BROKER = LocalWakeUps()
actors.declare(Settings(_env_file=None), BROKER, print)
LANE = Lane.of(BROKER.get_actor("process_reply"))


def ending(error, attempts=1, age=timedelta(), patience=None):
    now = datetime.now(UTC)
    job = Job(None, "test", {}, None, attempts, now - age, now - age, now, now)
    return judge(error, job, JobKind("test", print, 0, patience=patience), LANE).ending


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (Wait("waiting for quota", 5), "wait"),
        (exc.OperationalError("", {}, psycopg.OperationalError()), "wait"),
        (exc.OperationalError("", {}, psycopg.errors.AdminShutdown()), "wait"),
        (exc.OperationalError("", {}, psycopg.errors.DiskFull()), "wait"),
        (exc.OperationalError("", {}, psycopg.errors.DeadlockDetected()), "retry"),
        (Transient(), "retry"),
        (ConnectionResetError(), "retry"),
        (TimeoutError(), "retry"),
        (exc.IntegrityError("", {}, psycopg.errors.UniqueViolation()), "fail"),
        (Permanent(), "fail"),
        (KeyError(), "fail"),
    ],
    ids=range(11),
)
def test_each_error_has_its_ending(error, expected):
    assert ending(error) == expected


def test_five_retries_follow_the_first_attempt_and_waiting_has_no_limit():
    assert [ending(Transient(), attempts) for attempts in (5, 6)] == ["retry", "fail"]
    assert ending(Wait("waiting", 1), attempts=99) == "wait"


def test_a_patient_kind_gives_up_by_the_clock():
    endings = [ending(Transient(), 500, timedelta(days=days), timedelta(days=3)) for days in (2, 4)]

    assert endings == ["retry", "fail"]


@hypothesis_settings(derandomize=True)
@given(strategies.integers(1, 100_000))
def test_backoff_stays_between_its_bounds_and_is_jittered(failures):
    gaps = {backoff(failures, 15, 300) for _ in range(5)}

    assert len(gaps) == 5
    assert all(min(15 * 2 ** min(failures - 1, 9), 150) <= gap <= 300 for gap in gaps)
