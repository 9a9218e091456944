"""A limit on the size of files stands in for a full TMPDIR: writes fail the same way, and need no mount."""

import resource

import pytest

from app.jobs.store.tables import jobs
from tests.formats import builders as build
from tests.support.office import a_statement, statement_text
from tests.support.waiting import until

ROOM, UNLIMITED = 2**19, resource.RLIM_INFINITY

pytestmark = pytest.mark.skipif(
    not hasattr(resource, "prlimit"), reason="only Linux can limit another process"
)


def a_large_mail(number):
    padded = build.pdf(build.typeset([["Enclosure"]])) + b" " * (4 * 2**20 + number)
    return build.mail(statement_text(), {"terms.pdf": padded}, From="accounts@halden-energy.example")


def leave_room(process, size):
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (size, UNLIMITED))


def test_an_upload_is_answered_503_and_small_mail_still_comes_in(processes):
    web, office = processes.web()
    leave_room(web, ROOM)

    answers = [
        office.post_mail(a_large_mail(1)),
        office.request("POST", "/replies", files={"file": a_large_mail(1)}),
        office.request("POST", "/inquiries", content=b"id,client_name\n" + b"1,Imke\n" * 2**19),
    ]

    assert [(one.status_code, one.headers.get("retry-after")) for one in answers] == [(503, "30")] * 3
    assert "TMPDIR" in answers[0].text
    assert office.post_mail(a_statement()).is_success


def test_jobs_hold_with_one_alert_and_go_on_once_there_is_room(processes, office, queue, smtp):
    office.ask()
    worker = processes.start("app", "worker", **smtp.settings, max_retries=0, max_backoff_seconds=0.3)
    leave_room(worker, ROOM)

    held = [office.receive(a_large_mail(number)) for number in range(2)]
    for job_id in held:
        until(lambda job_id=job_id: sum("On hold" in str(one.note) for one in queue.get(job_id).events) > 1)
    leave_room(worker, UNLIMITED)
    until(office.is_idle)

    assert queue.count(jobs.c.id.in_(held), jobs.c.status == "completed", jobs.c.attempts == 1) == 2
    assert ["TMPDIR" in mail.get_content() for mail in smtp.mails if "hold" in mail["Subject"]] == [True]
