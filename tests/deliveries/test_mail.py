import re
from dataclasses import replace
from datetime import timedelta

import pytest

from app.jobs.errors import Permanent, Transient
from app.kinds import job_kinds
from tests.support.office import a_mail, a_statement, an_inquiry, drain


@pytest.fixture
def own_settings():
    return {}


@pytest.fixture
def more_settings(smtp, own_settings):
    return smtp.settings | own_settings


def work_with_replies_that_raise(settings, *errors):
    reply, *others = job_kinds(settings)
    errors = list(errors)

    def handle(attempt):
        if errors:
            raise errors.pop(0)

    drain(settings, [replace(reply, handle=handle), *others])


@pytest.mark.parametrize("errors", [[Permanent("no good")], [Transient("no good")] * 6])
def test_a_failed_job_sends_exactly_one_alert(office, smtp, errors):
    job_id = office.receive(a_statement())

    work_with_replies_that_raise(office.settings, *errors)

    [alert] = smtp.mails
    assert (office.job(job_id)["status"], office.job(job_id)["attempts"]) == ("failed", len(errors))
    assert alert["To"] == "admin@office.example"
    assert job_id in alert.get_content()
    assert "no good" in alert.get_content()


def test_a_retry_sends_no_alert(office, smtp):
    job_id = office.receive(a_statement())

    work_with_replies_that_raise(office.settings, *[ConnectionError()] * 5)

    assert (office.job(job_id)["status"], office.job(job_id)["attempts"]) == ("completed", 6)
    assert smtp.mails == []


def test_a_bug_is_reported_without_the_text_that_it_choked_on(office, smtp):
    job_id = office.receive(a_statement())

    work_with_replies_that_raise(office.settings, ValueError("Imke Sandvoss"))

    assert "ValueError" in office.job(job_id)["error"]
    assert "Sandvoss" not in str(office.job(job_id)) + str(smtp.mails[0])


def test_the_office_hears_of_each_booking_and_review(office, smtp):
    office.ask(an_inquiry(id="Q\r\nBcc: stranger@elsewhere.example"))
    office.read(a_statement())
    office.read(a_mail("Please send us a signed letter of authority before we can discuss the account."))

    booked, waiting = smtp.mails
    assert "1250.40 EUR" in booked.get_content()
    assert booked["Bcc"] is None
    assert office.every("/reviews")[0]["id"] in waiting.get_content()


def test_a_refusing_server_is_tried_past_max_retries_and_undoes_no_booking(office, smtp):
    smtp.refusals = ["451 try later"] * 8
    office.ask()

    office.read(a_statement())

    assert len(smtp.mails) == 1
    assert office.balances() == {"Q-1": ("1250.40", 1)}


def test_five_hundred_failures_are_each_reported_once_in_a_few_mails(office, queue, smtp):
    failed = [str(queue.add("reply")) for _ in range(500)]

    work_with_replies_that_raise(office.settings, *[Permanent("no good")] * 500)

    told = re.findall(r"- reply job (\S+)", "".join(mail.get_content() for mail in smtp.mails))
    assert sorted(told) == failed
    assert len(smtp.mails) <= 12


def test_a_mail_that_fails_for_good_raises_no_alert(office, queue, smtp):
    office.ask()
    smtp.stop()
    reply, delivery, *_ = job_kinds(office.settings)

    office.receive(a_statement())
    drain(office.settings, [reply, replace(delivery, patience=timedelta(microseconds=1))])

    assert [job["status"] for job in office.every("/jobs", kind="delivery")] == ["failed"]


@pytest.mark.parametrize("own_settings", [{"booking_notices": "daily"}])
def test_a_daily_digest_holds_every_booking_in_one_mail(office, smtp):
    office.ask()
    for total in ("1.00", "2.00"):
        office.receive(a_statement(total))
    office.work()
    assert smtp.mails == []

    office.post("/jobs/retry", kind="delivery", status="scheduled")
    office.work()

    [digest] = smtp.mails
    assert re.findall(r"\d.00 EUR", digest.get_content()) in (
        ["1.00 EUR", "2.00 EUR"],
        ["2.00 EUR", "1.00 EUR"],
    )


@pytest.mark.parametrize("more_settings", [{}])
def test_a_destination_that_is_not_set_up_gets_no_job(office):
    office.ask()
    office.read(a_statement())

    assert [job["kind"] for job in office.every("/jobs")] == ["reply"]
