from concurrent.futures import ThreadPoolExecutor

import pytest

from app.deliveries.outbox import Outbox
from app.ledger import alerting
from tests.support.casework import a_debt, a_reply
from tests.support.urgent import BALANCE, an_urgent_letter, as_json, change, day, pay_by, task_of
from tests.support.waiting import until
from tests.support.zendesk_server import ZendeskServer

DEBT = a_debt(1)


@pytest.fixture
def zendesk():
    with ZendeskServer() as server:
        yield server


@pytest.fixture
def opted_in():
    return True


@pytest.fixture
def more_settings(smtp, callback, zendesk, opted_in):
    own = {
        "office_email": "post@office.example",
        "callback_deadlines": opted_in,
        "zendesk_sweep_seconds": 0,
        "public_url": "https://sortroom.office.example",
    }
    return smtp.settings | callback.settings | zendesk.settings | own


@pytest.fixture
def remind(db, office):
    """As the worker would on each of these days from today."""

    def remind(*days):
        for one in days:
            alerting.remind(db, Outbox(office.settings), day(one))
            office.work()

    office.ask(DEBT)
    return remind


def subjects(smtp):
    return [mail["Subject"].removeprefix("[Sortroom] ") for mail in smtp.mails]


def events(callback):
    return [body["type"] for _, body in callback.calls]


def test_mail_ticket_and_callback_hear_at_once_and_only_once(office, remind, smtp, callback, zendesk):
    ticket = zendesk.ticket()
    text = f"Notice of Enforcement\n\nImke Sandvoss, account HE-730001\n\n{BALANCE}\n\n{pay_by(5)}"
    job_id = office.post_zendesk(zendesk.comment(ticket, text)).json()["job_id"]
    office.work()
    office.post(f"/jobs/{job_id}/retry")
    remind(0)

    [task], [mail], [note], [(_, call)] = office.every("/tasks"), smtp.mails, ticket.notes, callback.calls
    assert (mail["To"], subjects(smtp)) == (
        "post@office.example",
        ["Urgent letter: enforcement, due in 5 days"],
    )
    for words in (
        '"Notice of Enforcement"',
        "Imke Sandvoss",
        f"Due {day(5)}.",
        f"/clients/tasks/{task['id']}",
    ):
        assert words in mail.get_content()
    assert (note["public"], "sortroom_urgent" in ticket.tags) == (False, True)
    assert (call["type"], call["data"]) == ("deadline.opened", call["data"] | task)

    remind(4)
    assert ["due tomorrow" in one["body"] for one in ticket.notes] == [False, True]


@pytest.mark.parametrize("opted_in", [False])
def test_a_receiver_that_has_not_opted_in_hears_nothing(office, remind, smtp, callback):
    office.read(an_urgent_letter(DEBT, pay_by(10)))
    remind(10)

    assert (len(smtp.mails), callback.calls) == (2, [])


def test_each_urgent_letter_has_its_own_mail_and_joins_no_summary(office, remind, smtp):
    for mail in (
        a_reply(DEBT, "Please send us a signed letter of authority."),
        *map(an_urgent_letter, [DEBT] * 3),
    ):
        office.receive(mail)
    office.work()

    assert sorted(one.partition(":")[0] for one in subjects(smtp)) == [
        "A reply waits for a person",
        *["Urgent letter"] * 3,
    ]


def test_reminders_come_as_the_date_nears_and_once_when_it_has_passed(office, remind, smtp, callback):
    office.read(an_urgent_letter(DEBT, pay_by(9)))

    remind(1, 2, 3, 6, 6, 8, 9, 10, 11)

    whens = ["due in 9 days", "due in 7 days", "due in 3 days", "due tomorrow", "due today", "overdue"]
    assert [one.rpartition(", ")[2] for one in subjects(smtp)] == whens
    assert events(callback) == ["deadline.opened", *["deadline.approaching"] * 4, "deadline.overdue"]


def test_after_days_without_a_worker_many_workers_send_one_reminder(office, db, remind, smtp):
    office.read(an_urgent_letter(DEBT, pay_by(10)))

    with ThreadPoolExecutor(4) as workers:
        told = workers.map(lambda _: alerting.remind(db, Outbox(office.settings), day(8)), range(4))
    office.work()

    assert (sum(told), subjects(smtp)[1:]) == (1, ["Reminder: enforcement, due in 2 days"])


def test_a_date_that_is_only_the_earliest_never_reads_as_sure(office, remind, smtp, callback):
    office.read(an_urgent_letter(DEBT, title="Mahnbescheid"))
    remind(14, 15)

    assert [one.rpartition(", ")[2] for one in subjects(smtp)] == [
        "may be due in 14 days",
        "may be due today",
        "may be overdue",
    ]
    for mail, (_, call) in zip(smtp.mails, callback.calls, strict=True):
        assert f"May be due as early as {day(14)}" in mail.get_content()
        assert "no legal advice" in mail.get_content()
        assert not call["data"]["is_due_sure"]


def test_without_a_date_the_office_is_asked_for_one(office, remind, callback):
    office.read(an_urgent_letter(DEBT, dated=None))
    remind(0, 1, 2, 3)

    assert events(callback) == ["deadline.opened", "deadline.unconfirmed", "deadline.unconfirmed"]


def test_an_earliest_date_that_has_passed_is_asked_about_until_it_is_confirmed(office, remind, callback):
    task = task_of(office, office.read(an_urgent_letter(DEBT, title="Mahnbescheid", dated=-15)))
    remind(0, 1, 2)

    change(office, task, due=day(-1))
    remind(2, 6, 13)

    assert events(callback) == ["deadline.opened", "deadline.unconfirmed", "deadline.overdue"]


def test_reminders_follow_a_new_date_and_end_with_the_task(office, remind, smtp):
    task = task_of(office, office.read(an_urgent_letter(DEBT, pay_by(8))))
    remind(1)

    change(office, task, due=day(20))
    remind(8, 13)
    office.post(f"/tasks/{task['id']}/close")
    remind(20)

    assert [f"Due {day(20)}" in mail.get_content() for mail in smtp.mails] == [False, False, True]


@pytest.mark.parametrize(
    ("method", "path", "body"), [("POST", "/close", {}), ("PATCH", "", {"due": day(30)})]
)
def test_a_reminder_that_still_waits_is_called_off(office, db, remind, smtp, method, path, body):
    task = task_of(office, office.read(an_urgent_letter(DEBT, pay_by(10))))
    assert alerting.remind(db, Outbox(office.settings), day(10)) == 1

    office.request(method, f"/tasks/{task['id']}{path}", json=as_json(body)).raise_for_status()
    office.work()

    assert len(smtp.mails) == 1


def test_of_peoples_own_tasks_only_urgent_ones_alert(office, remind, smtp):
    for urgent in (None, "eviction"):
        office.post(
            "/tasks", as_json({"title": "Hearing\r\nBcc: x@y.example", "due": day(9), "urgent": urgent})
        )
    remind(0, 9)

    assert subjects(smtp) == ["Urgent task: eviction, due in 9 days", "Reminder: eviction, due today"]


def test_a_worker_reminds_by_itself_and_logs_only_ids(office, db, remind, processes, smtp):
    office.read(an_urgent_letter(DEBT, pay_by(30)))
    with db.transaction() as tx:
        tx.exec_driver_sql("UPDATE tasks SET due = current_date - 2")

    worker = processes.start("app", "worker")
    until(lambda: len(smtp.mails) == 2)

    assert subjects(smtp)[1] == "Reminder: enforcement, overdue"
    assert "Sandvoss" not in str(worker.wait_for("reminder queued"))


@pytest.mark.parametrize(
    ("name", "sort"), [("mahnbescheid.pdf", "court_order"), ("pfueb.pdf", "garnishment")]
)
def test_a_days_post_is_not_missed(office, shared, smtp, name, sort):
    post = shared / "faults" / "post"
    for listed in ("anfragen.csv", "more-inquiries.csv"):
        headers = office.auth | {"Content-Type": "text/csv"}
        office.client.post("/api/v1/inquiries", content=(post / listed).read_bytes(), headers=headers)

    office.request("POST", "/replies", files={"file": (name, (post / name).read_bytes())}).raise_for_status()
    office.work()

    [task] = office.every("/tasks")
    assert (task["urgent"], task["due_basis"], office.balances()) == (sort, "earliest", {})
    assert [one.partition(":")[0] for one in subjects(smtp)] == ["Urgent letter"]
