"""Nothing slow holds up anything else."""

import json
import os
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest
import sqlalchemy as sa

from app.deliveries.outbox import Outbox
from app.formats import sandbox
from app.formats.ocr import tesseract
from app.jobs.admin import control
from app.jobs.attempt import JobKind
from app.jobs.broker import connect
from app.jobs.errors import Transient
from app.jobs.lanes import SEND_ALERT
from app.jobs.store.tables import jobs, lane_outages
from app.settings import Settings
from tests.formats import builders as build
from tests.support.office import a_statement, an_inquiry, drain, statement_text, working
from tests.support.processes import ROOT
from tests.support.waiting import until

SLOW_BACKOFF = {"min_backoff_seconds": 600, "max_backoff_seconds": 600}


def changed(settings, **changes):
    return Settings(**settings.model_dump() | changes)


def a_pdf_reply(number, *, is_scanned=False):
    drawing = build.typeset([[line] for line in statement_text("12.00", number).splitlines()])
    letter = build.saved(build.picture(drawing), "PDF") if is_scanned else build.pdf(drawing)
    return build.mail(files={"letter.pdf": letter}, From="accounts@halden-energy.example")


def add_callbacks(queue, settings, count):
    with queue.db.transaction() as tx:
        for number in range(count):
            Outbox(settings).add(tx, "callback", {"body": {"number": number}})


def lane(office, name):
    return next(one for one in office.get("/lanes") if one["name"] == name)


def test_the_worker_module_declares_each_lanes_actor_with_its_retry_policy(database_url):
    show = """if True:
        import json, app.worker, dramatiq
        actors = dramatiq.get_broker().actors
        options = actors["process_reply"].options
        asked = (0, ConnectionError()), (0, KeyError()), (5, ConnectionError())
        print(json.dumps([
            {name: actor.queue_name for name, actor in actors.items()},
            [options["min_backoff"], options["max_backoff"], options["on_failure"] in actors],
            [options["retry_when"](*one) for one in asked],
        ]))
    """
    environment = {"DATABASE_URL": database_url, "PYTHONPATH": str(ROOT)}

    queues, policy, retries = json.loads(
        subprocess.check_output([sys.executable, "-c", show], env=environment)
    )

    assert (queues["process_reply"], queues["process_scan"], queues["send_mail"]) == (
        "replies",
        "scans",
        "smtp",
    )
    assert len(set(queues.values())) == 9
    assert (policy, retries) == ([15_000, 300_000, True], [True, False, False])


def test_text_and_pdf_replies_pass_scans_which_wait_as_rows(office, settings, queue):
    office.ask(*map(an_inquiry, range(5)))
    scans = [office.receive(a_pdf_reply(number, is_scanned=True)) for number in range(3)]
    others = [office.receive(a_pdf_reply(3)), office.receive(a_statement("12.00", 4))]

    with working(settings):
        with sandbox.large.paused():
            for job_id in others:
                queue.wait_for(job_id, "completed")
            until(lambda: (lane(office, "scans")["running"], lane(office, "scans")["due"]) == (1, 2))
        until(office.is_idle)

    assert [(queue.get(one).lane, queue.get(one).attempts) for one in scans] == [("scans", 1)] * 3
    assert office.balances() == {f"Q-{number}": ("12.00", 1) for number in range(5)}


@pytest.mark.parametrize(
    "command", [("app", "worker"), ("dramatiq", "app.worker", "--processes", 1, "--threads", 1)]
)
def test_scans_can_have_a_worker_of_their_own(processes, office, settings, queue, command):
    office.ask(an_inquiry(1), an_inquiry(2))
    scan = office.receive(a_pdf_reply(1, is_scanned=True))
    drain(settings, queues=["replies"])
    text = office.receive(a_statement(number=2))
    assert queue.get(scan).status == "queued"

    worker = processes.start(
        *command, "--queues", "scans", "bulk", path=f"{Path(tesseract.locate()).parent}:{os.environ['PATH']}"
    )

    assert worker.wait_for("worker started")["lanes"] == ["bulk", "scans"]
    assert queue.wait_for(scan, "completed").result["decision"] == "book"
    assert queue.get(text).status == "queued"
    mistaken = processes.start(*command, "--queues", "scan")
    assert mistaken.wait() != 0
    assert "Give --queues some of: bulk, callback" in mistaken.log


def test_of_dramatiqs_processes_only_one_reads_scans(processes):
    worker = processes.start("dramatiq", "app.worker", "--processes", 2, "--threads", 1)

    worker.wait_for("worker started", 2)

    assert sorted("scans" in one["lanes"] for one in worker.events("worker started")) == [False, True]


def test_a_hanging_callback_holds_one_slot_and_no_mail(office, settings, queue, callback, smtp):
    settings = changed(settings, **callback.settings, **smtp.settings)
    callback.may_answer.clear()
    add_callbacks(queue, settings, 50)
    office.ask()
    office.receive(a_statement())

    with working(settings):
        until(lambda: smtp.mails and callback.calls)
        assert (lane(office, "callback")["running"], len(callback.calls)) == (1, 1)
        callback.may_answer.set()


def test_a_cancelled_delivery_leaves_its_lane_free(settings, queue, callback):
    settings = changed(settings, **callback.settings)
    callback.may_answer.clear()
    add_callbacks(queue, settings, 3)

    with working(settings):
        for count in (1, 2):
            until(lambda count=count: len(callback.calls) == count)
            queue.do(control.cancel, callback.calls[-1][0], "an operator")
        until(lambda: len(callback.calls) == 3)
        callback.may_answer.set()
        queue.wait_for(callback.calls[-1][0], "completed")


@pytest.mark.parametrize("answer", [(503, {}), (500, {}), (429, {"Retry-After": "600"})])
def test_a_destination_that_is_down_is_probed_by_one_job(office, settings, queue, callback, answer):
    settings = changed(settings, **callback.settings, **SLOW_BACKOFF)
    callback.answers = [answer] * 2
    add_callbacks(queue, settings, 20)

    for probes in (1, 2):
        drain(settings)
        assert (len(callback.calls), lane(office, "callback")["due"]) == (probes, 20 - probes)
        queue.do(sa.Connection.execute, lane_outages.update().values(closed_until=sa.func.now()))
    assert "callback" in lane(office, "callback")["outage"]
    assert 'lane_down{lane="callback"} 1.0' in office.client.get("/metrics", headers=office.auth).text
    drain(settings)

    assert queue.count(jobs.c.status == "completed") == 18
    assert queue.do(sa.Connection.scalar, lane_outages.select()) is None


def test_a_retry_by_hand_probes_at_once_and_one_refused_job_stops_no_others(
    office, settings, queue, callback
):
    settings = changed(settings, **callback.settings, **SLOW_BACKOFF)
    callback.answers = [(500, {})] * 2
    add_callbacks(queue, settings, 3)
    drain(settings)
    refused = callback.calls[0][0]

    office.post(f"/jobs/{refused}/retry")
    tried_before = jobs.update().where(jobs.c.id == refused).values(attempts=1, priority=-1)
    queue.do(sa.Connection.execute, tried_before)
    drain(settings)

    assert (queue.get(refused).status, queue.count(jobs.c.status == "completed")) == ("scheduled", 2)


def test_the_stall_alert_sees_a_lane_that_finishes_nothing(office, settings, queue):
    add_callbacks(queue, settings, 1)
    queue.do(sa.Connection.execute, jobs.update().values(scheduled_at=sa.func.now() - timedelta(hours=1)))
    office.receive(a_statement())

    drain(settings, queues=["replies"])

    metrics = office.client.get("/metrics", headers=office.auth).text
    assert 'lane_oldest_due_job_age_seconds{lane="callback"} 36' in metrics
    assert 'lane_jobs_done_total{lane="replies"} 1.0' in metrics
    assert 'lane_jobs_done_total{lane="callback"}' not in metrics


def test_a_waiting_callback_message_swallows_no_wake_up(settings, queue, redis_server):
    settings = settings.model_copy(update={"redis_url": redis_server.url, "poll_interval_seconds": 600})
    broker = connect(settings)

    with working(settings, [JobKind("test", lambda attempt: None, 2)], broker=broker):
        until(lambda: queue.do(sa.Connection.scalar, sa.text("SELECT count(*) FROM counters")))
        job_id = queue.add()
        broker.get_actor(SEND_ALERT.actor).send({}, {"type": "Retry"})
        queue.wait_for(job_id, "completed")


def in_batches(handle):
    def handle_batch(attempt):
        batch = [attempt.job, *attempt.take_along(9)]
        handle([job.id for job in batch])

    return [JobKind("test", handle_batch, 2)]


@pytest.mark.parametrize("more_settings", [{"concurrent_jobs": 1}])
def test_a_batch_that_fails_blames_only_its_first_job_which_then_runs_alone(settings, queue):
    first, *others = (queue.add() for _ in range(4))
    batches = []

    def handle(ids):
        batches.append(ids)
        if len(batches) == 1:
            raise Transient("Not now.")

    drain(
        settings.model_copy(update={"min_backoff_seconds": 1, "max_backoff_seconds": 1}), in_batches(handle)
    )

    assert batches == [[first, *others], others, [first]]
    assert [queue.get(one).attempts for one in (first, *others)] == [2, 1, 1, 1]
    assert queue.count(jobs.c.status == "completed") == 4


@pytest.mark.parametrize("more_settings", [{"concurrent_jobs": 1}])
def test_a_job_that_is_cancelled_inside_a_batch_stays_so_and_the_rest_run_again(settings, queue):
    added = [queue.add() for _ in range(3)]

    drain(settings, in_batches(lambda ids: added[1] in ids and queue.do(control.cancel, added[1], "someone")))

    ends = [(queue.get(one).status, queue.get(one).attempts) for one in added]
    assert ends == [("completed", 1), ("cancelled", 1), ("completed", 1)]


def test_a_claim_whose_answer_was_lost_is_put_back_and_is_no_crash(settings, queue):
    with working(settings.model_copy(update={"poll_interval_seconds": 0.1}), [JobKind("test", print, 2)]):
        [worker] = until(lambda: queue.do(control.live_workers))
        job_id = queue.add(lane="elsewhere")
        queue.claim(lane="elsewhere")
        ours = {"lane": "bulk", "worker_id": worker.id, "lease_ends_at": sa.func.now() + timedelta(seconds=4)}
        queue.do(sa.Connection.execute, jobs.update().values(ours))

        job = queue.wait_for(job_id, "completed")

    assert (job.attempts, job.crashes) == (1, 0)
