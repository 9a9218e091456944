from datetime import date, timedelta

import pytest

from tests.support.casework import ORVIK, TARN, a_balance, a_debt, a_reply, an_offer

DEBT = a_debt(1)
QUESTION = "Before we can give you any details, please send us a signed letter of authority."


def unanswered(office, **query):
    return [one["inquiry_id"] for one in office.every("/reminders", **query)]


def days_ago(days):
    return str(date.today() - timedelta(days=days))  # noqa: DTZ011


def test_only_what_has_waited_long_enough_without_an_answer_is_due(office):
    answered, waiting = a_debt(2, TARN), a_debt(3, ORVIK)
    office.ask(DEBT, answered, waiting, a_debt(4, sent_at=days_ago(10)), a_debt(5, sent_at=None))
    office.receive(a_balance(answered, "EUR 5.00"))
    office.receive(a_reply(waiting, "The total balance is EUR 5.00. The total balance is EUR 9.00."))
    office.receive(a_reply(DEBT, "I am out of the office until Monday.", Auto_Submitted="auto-replied"))
    office.work()

    assert unanswered(office) == ["Q-1"]
    assert unanswered(office, days=5) == ["Q-1", "Q-4"]
    sheet = office.request("GET", "/reminders?format=csv&language=de").content.decode("utf-8-sig")
    assert sheet.splitlines()[1].startswith("Q-1;Imke Sandvoss;AZ-4001/26;Halden Energy Ltd;")


def test_a_balance_does_not_answer_an_offer_and_a_reminder_takes_its_letters_place(office):
    slow = a_debt(3, TARN)
    reminder = an_offer(4, slow, letter="claim_request")
    office.ask(DEBT)
    office.read(a_balance(DEBT, "EUR 5.00"))
    office.ask(an_offer(2, DEBT), slow, reminder)

    assert unanswered(office) == ["Q-2", "Q-4"]

    office.post("/claims/Q-1/bookings", {"kind": "settlement_accepted", "why": "Rang"})
    assert unanswered(office) == ["Q-4"]


def test_a_task_outlives_its_review_and_once_closed_gives_the_creditor_time_again(office):
    office.ask(DEBT)
    job = office.read(a_reply(DEBT, QUESTION))
    [review] = office.every("/reviews")

    office.post(f"/reviews/{review['id']}/resolve", {"decision": "ignore"})

    [task] = office.every("/tasks")
    assert (task["kind"], task["job_id"], unanswered(office, days=0)) == ("question", job["id"], [])

    closed = office.post(f"/tasks/{task['id']}/close", {"note": "Sent it"})
    assert (closed["closed_by"], closed["note"], office.every("/tasks")) == ("api", "Sent it", [])
    assert (unanswered(office), unanswered(office, days=0)) == ([], ["Q-1"])
    assert office.request("POST", f"/tasks/{task['id']}/close").status_code == 409

    office.post(f"/reviews/{review['id']}/undo")
    assert office.every("/tasks") == []
    office.post(f"/tasks/{task['id']}/reopen")
    assert len(office.every("/tasks")) == 1


@pytest.mark.parametrize(
    ("decision", "left"),
    [
        ({"decision": "ignore", "kind": "bounce", "claims": [{"inquiry_id": "Q-2"}]}, [("bounce", "Q-2")]),
        ({"decision": "ignore", "kind": "unrelated", "claims": []}, []),
        ({"decision": "book", "kind": "no_claim"}, []),
    ],
)
def test_a_task_follows_what_the_person_says_the_mail_is(office, decision, left):
    office.ask(DEBT, a_debt(2, TARN))
    office.read(a_reply(DEBT, QUESTION))

    office.post(f"/reviews/{office.every('/reviews')[0]['id']}/resolve", decision)

    assert [(task["kind"], task["inquiry_id"]) for task in office.every("/tasks")] == left


def test_tasks_come_a_page_at_a_time(office):
    debts = [a_debt(number) for number in (1, 2, 3)]
    office.ask(*debts)
    for debt in debts:
        office.receive(a_reply(debt, QUESTION))
    office.work()

    first = office.get("/tasks", limit=2)
    rest = office.get("/tasks", cursor=first["next"])

    assert [task["inquiry_id"] for task in first["items"] + rest["items"]] == ["Q-1", "Q-2", "Q-3"]


def test_an_offer_without_a_reference_is_answered_on_its_debt_and_a_mere_word_ties_no_debts(office):
    unknown = [a_debt(number, TARN, creditor_reference="unknown") for number in (3, 4)]
    office.ask(DEBT, an_offer(2, DEBT, creditor_reference=""), *unknown)

    office.post("/claims/Q-1/bookings", {"kind": "settlement_accepted", "why": "Rang"})
    office.post("/claims/Q-3/bookings", {"total": "5.00", "why": "Rang"})

    assert unanswered(office) == ["Q-1", "Q-4"]
