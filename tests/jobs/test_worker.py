"""A worker in this process, with handlers that the test steers."""

import socket
import threading
from datetime import UTC, datetime, timedelta
from functools import partial

import dramatiq
import fakeredis
import pytest
import sqlalchemy as sa
from structlog.testing import capture_logs

from app.jobs.admin import control
from app.jobs.attempt import JobKind
from app.jobs.broker import RedisWakeUps, connect
from app.jobs.errors import Permanent, Transient, Wait
from app.jobs.lanes import WakeUp
from app.jobs.queue import enqueue
from app.jobs.store import upkeep
from app.jobs.store.tables import jobs, workers
from tests.support.office import drain, working
from tests.support.smtp_server import free_port
from tests.support.waiting import until


def kind(handle, name="test", rank=0):
    return JobKind(name, handle, rank)


def raising(*errors):
    errors = list(errors)

    def handle(attempt):
        if errors:
            raise errors.pop(0)

    return handle


def changed(settings, **changes):
    return settings.model_copy(update=changes)


@pytest.fixture
def blocked():
    """A handler stuck in a call that no exception can break, and what frees it."""
    ours, theirs = socket.socketpair()
    left = threading.Event()

    def handle(attempt):
        try:
            theirs.recv(1)
            with attempt.transaction() as tx:
                enqueue(tx, "side effect", {})
        finally:
            left.set()

    def free():
        ours.close()
        assert left.wait(30)

    with ours, theirs:
        yield handle, free


def test_concurrent_jobs_run_side_by_side_and_no_more(settings, queue):
    together, most = threading.Barrier(3, timeout=30), []

    def handle(attempt):
        together.wait()
        most.append(queue.count(jobs.c.status == "processing"))
        together.wait()

    for _ in range(9):
        queue.add()
    drain(changed(settings, concurrent_jobs=3), [kind(handle)])

    assert most == [3] * 9


def test_an_urgent_job_takes_the_next_free_slot_from_a_backlog(settings, queue):
    order = []

    def handle(attempt):
        order.append(attempt.job.kind)
        if len(order) == 2:
            queue.add("urgent")

    for _ in range(5):
        queue.add("bulk")
    drain(changed(settings, concurrent_jobs=1), [kind(handle, "bulk", rank=2), kind(handle, "urgent")])

    assert order == ["bulk", "bulk", "urgent", "bulk", "bulk", "bulk"]


def test_waiting_counts_no_attempt_and_ends_by_timer_not_by_poll(settings, queue):
    job_id = queue.add()

    with working(
        changed(settings, max_retries=0, poll_interval_seconds=600),
        [kind(raising(*[Wait("waiting for quota", 0.05)] * 3))],
    ):
        job = queue.wait_for(job_id, "completed")

    assert job.attempts == 1
    assert sum("waiting for quota until 20" in (event.note or "") for event in job.events) == 3


def test_a_scheduled_job_runs_when_it_is_due_and_not_before(settings, queue):
    due = datetime.now(UTC) + timedelta(seconds=0.5)
    job_id = queue.add(at=due)

    drain(settings, [kind(raising())])

    assert queue.get(job_id).started_at >= due


@pytest.mark.parametrize(
    "more_settings", [{"concurrent_jobs": 1, "job_timeout_seconds": 0.1, "max_retries": 0}]
)
def test_a_job_past_its_time_gives_its_slot_back_and_can_write_nothing(settings, queue, blocked):
    handle, free = blocked
    stuck, behind = queue.add("stuck"), queue.add()

    drain(settings, [kind(handle, "stuck"), kind(raising(), rank=1)])
    free()

    assert (queue.get(stuck).status, queue.get(behind).status) == ("failed", "completed")
    assert "JOB_TIMEOUT_SECONDS" in queue.get(stuck).error
    assert queue.count(jobs.c.kind == "side effect") == 0


@pytest.mark.parametrize("more_settings", [{"job_timeout_seconds": 0.1, "max_retries": 0}])
def test_the_heart_beats_on_while_a_time_out_waits_to_be_recorded(settings, queue, blocked):
    handle, free = blocked
    recording, may_go_on = threading.Event(), threading.Event()
    last_beat = partial(queue.do, sa.Connection.scalar, sa.select(workers.c.seen_at))
    job_id = queue.add()

    def on_failed(*_):
        recording.set()
        may_go_on.wait(60)

    with working(settings, [JobKind("test", handle, 0, on_failed=on_failed)]):
        assert recording.wait(30)
        before = until(last_beat)
        until(lambda: last_beat() > before)
        may_go_on.set()
        queue.wait_for(job_id, "failed")
        free()


def test_a_deadlock_while_a_failure_is_recorded_is_no_crash(settings, queue):
    job_id, deadlocks = queue.add(), ["DO $$ BEGIN RAISE deadlock_detected; END $$"]

    def on_failed(tx, *_):
        if deadlocks:
            tx.execute(sa.text(deadlocks.pop()))

    drain(settings, [JobKind("test", raising(Permanent("No.")), 0, on_failed=on_failed)])

    assert (queue.get(job_id).status, queue.get(job_id).crashes, deadlocks) == ("failed", 0, [])


def test_a_job_that_waits_for_a_migration_says_so(settings, queue):
    job_id = queue.add()

    def handle(attempt):
        with attempt.transaction() as tx:
            tx.execute(sa.text("SELECT FROM a_later_table"))

    with working(settings, [kind(handle)]):
        until(lambda: "Run `sortroom migrate`" in (queue.get(job_id).note or ""))


@pytest.mark.parametrize("more_settings", [{"concurrent_jobs": 1}])
def test_a_cancelled_job_gives_its_slot_back_and_can_write_nothing(settings, queue, blocked):
    handle, free = blocked
    stuck, behind = queue.add("stuck"), queue.add()

    with working(settings, [kind(handle, "stuck"), kind(raising(), rank=1)]):
        queue.wait_for(stuck, "processing")
        queue.do(control.cancel, stuck, "an operator")
        queue.wait_for(behind, "completed")
        free()

    assert queue.get(stuck).status == "cancelled"
    assert queue.count(jobs.c.kind == "side effect") == 0


def test_the_heartbeat_keeps_a_long_job_leased(settings, queue, blocked):
    handle, free = blocked
    job_id = queue.add()

    with working(changed(settings, poll_interval_seconds=600), [kind(handle)]):
        queue.wait_for(job_id, "processing")
        queue.let_leases_lapse()
        until(lambda: queue.count(jobs.c.lease_ends_at > sa.func.now()))
        free()

    assert (queue.get(job_id).status, queue.get(job_id).crashes) == ("completed", 0)


def test_a_job_that_was_in_a_crash_runs_alone(settings, queue):
    suspects = {queue.add() for _ in range(3)}
    queue.do(sa.Connection.execute, jobs.update().values(crashes=1))
    others = [queue.add() for _ in range(20)]
    company = {}

    def handle(attempt):
        company[attempt.job.id] = queue.count(jobs.c.status == "processing") - 1

    drain(settings, [kind(handle)])

    assert [company[job_id] for job_id in suspects] == [0, 0, 0]
    assert company.keys() == {*suspects, *others}


def test_dramatiq_retries_with_the_delay_of_the_row_and_calls_back_on_failure(settings, queue):
    sent = []

    class Tap(dramatiq.Middleware):
        def after_enqueue(self, broker, message, delay):
            sent.append((message.actor_name, delay, message.args[1:]))

    broker = RedisWakeUps(fakeredis.FakeRedis())
    broker.add_middleware(Tap())
    job_id = queue.add()
    backoff = {"min_backoff_seconds": 0.25, "max_backoff_seconds": 0.25}

    with working(
        changed(settings, **backoff), [kind(raising(Transient("t"), Permanent("p")))], broker=broker
    ):
        queue.wait_for(job_id, "failed")
        until(lambda: ("wake_deliveries", None, ({"type": "Permanent", "message": "p"},)) in sent)

    assert [(actor, delay) for actor, delay, _ in sent if delay] == [("process_bulk", 250)]


def test_jobs_are_worked_side_by_side_while_redis_is_down(settings, queue):
    together = threading.Barrier(2, timeout=30)
    added = [queue.add(), queue.add()]

    drain(changed(settings, redis_url=f"redis://127.0.0.1:{free_port()}"), [kind(lambda _: together.wait())])

    assert [queue.get(job_id).status for job_id in added] == ["completed"] * 2


def test_a_backlog_does_not_flood_redis(settings, queue, redis_server, blocked):
    handle, free = blocked
    backlog = """
        SET LOCAL session_replication_role = replica;
        INSERT INTO jobs (id, kind, status, payload)
        SELECT gen_random_uuid(), 'test', 'queued', '{}' FROM generate_series(1, 100000)
    """
    queue.do(sa.Connection.exec_driver_sql, backlog)
    settings = changed(settings, redis_url=redis_server.url, poll_interval_seconds=0.02, shutdown_timeout=0)
    broker = connect(settings)

    with working(settings, [kind(handle)], broker=broker):
        polls = sa.text("SELECT value > 20 FROM counters WHERE name = 'poll_iterations_total'")
        until(lambda: queue.do(sa.Connection.scalar, polls))
        for _ in range(50):
            broker.wake([WakeUp("bulk", "process_bulk")])
        assert broker.client.llen("dramatiq:bulk") <= 2
    free()


def test_the_poller_survives_errors_and_backs_off_while_they_last(settings, queue, monkeypatch):
    errors, survey = [RuntimeError()] * 5, upkeep.survey
    monkeypatch.setattr(
        upkeep, "survey", lambda *given: raising(errors.pop())(None) if errors else survey(*given)
    )
    job_id = queue.add()

    with capture_logs() as logs:
        drain(changed(settings, poll_interval_seconds=0.01), [kind(raising())])

    gaps = [line["next_in_s"] for line in logs if line["event"] == "poll failed"]
    assert (len(gaps), sorted(gaps)) == (5, gaps)
    assert gaps[-1] >= 0.16
    assert queue.get(job_id).status == "completed"
