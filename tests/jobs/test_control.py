"""The same controls by API and by `sortroom jobs`."""

import json

import pytest
from typer.testing import CliRunner

from app import cli
from app.jobs.states import Status
from app.jobs.store import leases
from tests.support.office import working
from tests.support.waiting import until


@pytest.fixture
def sortroom_jobs(database_url):
    def run(*arguments):
        result = CliRunner().invoke(
            cli.app, ["jobs", *map(str, arguments)], env={"DATABASE_URL": database_url}
        )
        assert result.exit_code == 0, result.exception
        return (
            [json.loads(line) for line in result.stdout.splitlines()]
            if "--json" in arguments
            else result.stdout
        )

    return run


@pytest.fixture
def failed(queue):
    def add(kind):
        job_id = queue.add(kind)
        queue.do(
            leases.finish,
            queue.claim(kind, lane="replies" if kind == "reply" else "bulk"),
            leases.End(Status.FAILED, error="no good"),
        )
        return job_id

    return add


def test_jobs_are_listed_newest_first_by_filter_and_page(office, queue, sortroom_jobs):
    replies = [str(queue.add("reply")) for _ in range(3)][::-1]
    queue.add("delivery")

    first = office.get("/jobs", kind="reply", status="queued", limit=2)
    last = office.get("/jobs", kind="reply", cursor=first["next"])

    assert [job["id"] for job in first["items"] + last["items"]] == replies
    assert sortroom_jobs("list", "--kind", "reply", "--json") == office.every("/jobs", kind="reply")
    assert replies[0] in sortroom_jobs("list")


def test_a_retry_gives_a_failed_job_a_clean_slate(office, failed):
    job = office.post(f"/jobs/{failed('reply')}/retry")

    assert (job["status"], job["attempts"], job["error"]) == ("queued", 0, None)
    assert [event["note"] for event in job["events"][-2:]] == ["no good", "retried by api"]
    assert office.request("POST", f"/jobs/{job['id']}/retry").status_code == 409


def test_all_that_match_are_retried_and_no_others(office, queue, failed, sortroom_jobs):
    replies, delivery = [failed("reply"), failed("reply")], failed("delivery")

    assert office.post("/jobs/retry", kind="reply") == {"retried": 2}
    assert [queue.get(job_id).status for job_id in (*replies, delivery)] == ["queued", "queued", "failed"]
    assert sortroom_jobs("retry", "--all", "--json") == [{"retried": 1}]


def test_a_waiting_job_is_cancelled_once(office, queue, sortroom_jobs):
    job_id = queue.add()

    assert "cancelled by cli" in sortroom_jobs("cancel", job_id)
    assert office.request("POST", f"/jobs/{job_id}/cancel").status_code == 409
    assert queue.claim() is None


def test_rescheduling_changes_the_order(office, queue, sortroom_jobs):
    postponed, ordinary, urgent = queue.add(), queue.add(), queue.add()

    office.post(f"/jobs/{postponed}/reschedule", {"scheduled_at": "2999-01-01T00:00:00Z"})
    sortroom_jobs("reschedule", urgent, "--priority", -1)

    assert [job.id for job in iter(queue.claim, None)] == [urgent, ordinary]


def test_a_kind_is_paused_and_resumed(office, queue, sortroom_jobs):
    queue.add("reply")

    office.post("/kinds/reply/pause")
    assert queue.claim("reply", lane="replies") is None
    assert "Paused: reply" in sortroom_jobs("list")
    sortroom_jobs("resume", "reply")
    assert queue.claim("reply", lane="replies")
    assert "reply, delivery" in office.request("POST", "/kinds/replies/pause").json()["detail"]


def test_a_worker_is_listed_while_it_lives(office, settings, sortroom_jobs):
    with working(settings):
        [worker] = until(lambda: office.get("/workers"))
        assert f"{worker['host']}:{worker['pid']}" in sortroom_jobs("workers")

    assert (worker["slots"], worker["shutdown"]) == (4, "not_started")
    assert office.get("/workers") == []
