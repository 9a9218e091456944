import signal

import pytest

from app.jobs.store.tables import jobs
from tests.support.office import a_statement, an_inquiry
from tests.support.waiting import until

QUICK = {"poll_interval_seconds": 0.1}


@pytest.fixture
def more_settings(smtp):
    return smtp.settings | QUICK


def test_a_job_that_kills_its_worker_fails_with_one_alert_and_holds_up_no_other(
    processes, office, queue, smtp
):
    office.ask(*map(an_inquiry, range(8)))
    poison = office.receive(a_statement(subject="poison"))
    others = [office.receive(a_statement(number=number)) for number in range(8)]

    for _ in range(3):
        assert processes.start("tests.support.faulty_worker", "dies_on_poison").wait() == -signal.SIGKILL
        queue.let_leases_lapse()
    processes.start("tests.support.faulty_worker", "dies_on_poison")
    until(office.is_idle)

    assert (queue.get(poison).status, queue.get(poison).crashes) == ("failed", 3)
    assert {queue.get(job_id).status for job_id in others} == {"completed"}
    assert [poison in mail.get_content() for mail in smtp.mails if "failed" in mail["Subject"]] == [True]


@pytest.mark.parametrize("more_settings", [QUICK])
def test_a_frozen_worker_that_wakes_up_late_writes_nothing(processes, office, queue):
    office.ask()
    job_id = office.receive(a_statement())
    with queue.replies_held_up():
        frozen = processes.start("app", "worker")
        queue.wait_for(job_id, "processing")
        frozen.send_signal(signal.SIGSTOP)
    queue.let_leases_lapse()
    office.work()
    finished = queue.get(job_id)

    frozen.send_signal(signal.SIGCONT)

    assert frozen.wait_for("job ended")["outcome"] == "lost"
    assert (queue.get(job_id), finished.status) == (finished, "completed")
    assert office.balances() == {"Q-1": ("1250.40", 1)}


@pytest.mark.parametrize("more_settings", [{"poll_interval_seconds": 600}])
def test_messages_flow_again_after_redis_restarts(processes, queue, redis_server):
    worker = processes.start("app", "worker", redis_url=redis_server.url)
    _, office = processes.web(redis_url=redis_server.url)
    queue.wait_for(office.receive(a_statement()), "completed")

    redis_server.restart()

    queue.wait_for(office.receive(a_statement()), "completed")
    assert worker.poll() is None
    assert queue.count(jobs.c.attempts == 1) == 2
