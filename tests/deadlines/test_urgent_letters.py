from datetime import date, timedelta

import pytest

from app.ledger import tasks
from tests.support.casework import BRUNO, IMKE, TARN, a_debt, a_reply
from tests.support.urgent import an_urgent_letter, as_json, change, day, pay_by, task_of

DEBT, OTHER = a_debt(1), a_debt(2, TARN, BRUNO)
QUESTION = "Before we can give you any details, please send us a signed letter of authority."
UNRELATED = {"decision": "ignore", "kind": "unrelated", "claims": [], "withdraw": True}


@pytest.fixture(autouse=True)
def _asked(office):
    office.ask(DEBT, OTHER)


def review_of(office, job):
    return next(f"/reviews/{one['id']}" for one in office.every("/reviews") if one["job_id"] == job["id"])


def read_again(office, job):
    office.post(f"/jobs/{job['id']}/retry")
    office.work()


def unanswered(office):
    return [one["inquiry_id"] for one in office.every("/reminders")]


def test_a_letter_opens_a_task_with_its_words_and_its_own_date(office):
    task = task_of(office, office.read(an_urgent_letter(DEBT, pay_by(10))))

    assert (task["urgent"], task["quote"]) == ("enforcement", "Notice of Enforcement")
    assert (task["due"], task["due_basis"], task["is_due_sure"]) == (str(day(10)), "letter", True)
    assert (task["inquiry_id"], task["client"]) == ("Q-1", IMKE)
    file = office.get(f"/clients/{IMKE}")
    assert file["tasks"] == file["debts"][0]["tasks"] == [task]


@pytest.mark.parametrize(
    ("title", "text", "days"),
    [
        ("Mahnbescheid", "", 14),
        ("Letter of Claim", "", 30),
        ("Letter of Claim", "You must reply within 21 days.", 21),
    ],
)
def test_until_service_is_confirmed_the_date_is_only_the_earliest(office, title, text, days):
    task = task_of(office, office.read(an_urgent_letter(DEBT, text, title, dated=-3)))

    assert (task["due"], task["due_basis"], task["is_due_sure"]) == (str(day(days - 3)), "earliest", False)
    assert "no legal advice" in task["due_note"]


def test_a_letter_without_a_date_gets_none_and_comes_first(office):
    office.read(an_urgent_letter(DEBT, pay_by(1)))
    job = office.read(an_urgent_letter(DEBT, title="Mahnbescheid", dated=None))

    first = office.every("/tasks")[0]

    assert (first["job_id"], first["due"], first["is_due_sure"]) == (job["id"], None, False)
    assert "may be running out" in first["due_note"]


@pytest.mark.parametrize("more_settings", [{"holiday_region": "DE-BY"}])
def test_a_person_confirms_service_changes_the_period_or_sets_the_date(office):
    task = task_of(office, office.read(an_urgent_letter(DEBT, title="Mahnbescheid")))

    def due_after(**changes):
        changed = change(office, task, **changes)
        return changed["due"], changed["due_basis"]

    assert due_after(served_on=date(2025, 6, 5)) == ("2025-06-20", "counted")
    assert "no legal advice" in office.get(f"/tasks/{task['id']}")["due_note"]
    assert due_after(period={"count": 1, "unit": "months"}) == ("2025-07-07", "counted")
    assert due_after(due=date(2025, 7, 1)) == ("2025-07-01", "person")
    assert due_after(owner="kim") == ("2025-07-01", "person")
    assert due_after(due=None) == ("2025-07-07", "counted")
    assert due_after(served_on=None, period={"count": 3, "unit": "days"}) == (str(day(3)), "earliest")


@pytest.mark.parametrize(
    "changes",
    [
        {"served_on": day(2), "period": {"count": 2, "unit": "weeks"}},
        {"served_on": day(-1)},  # the letter states a date, and no period
        {"served_on": day(-1), "due": day(3)},
        {"urgent": None},
        {"client": BRUNO, "inquiry_id": "Q-1"},
        {"du": day(3)},
    ],
)
def test_a_change_that_makes_no_sense_is_refused(office, changes):
    task = task_of(office, office.read(an_urgent_letter(DEBT, pay_by(10))))

    answer = office.request("PATCH", f"/tasks/{task['id']}", json=as_json(changes))

    assert (answer.status_code, office.every("/tasks")) == (422, [task])


@pytest.mark.parametrize("decision", [{"decision": "book", "kind": "claim_statement"}, UNRELATED])
def test_no_decision_and_no_second_reading_loses_or_resets_the_task(office, decision):
    job = office.read(an_urgent_letter(DEBT))
    task, review = change(office, task_of(office, job), served_on=day(), owner="kim"), review_of(office, job)

    read_again(office, job)
    office.post(f"{review}/resolve", decision)
    read_again(office, job)
    assert office.every("/tasks") == [task]

    office.post(f"{review}/undo")
    assert office.every("/tasks") == [task]


def test_a_false_alarm_stays_closed(office):
    job = office.read(an_urgent_letter(DEBT))
    task = task_of(office, job)

    office.post(f"/tasks/{task['id']}/close")
    read_again(office, job)

    assert office.every("/tasks") == []
    assert [one["id"] for one in office.every("/tasks", status="closed")] == [task["id"]]
    assert office.request("PATCH", f"/tasks/{task['id']}", json={"owner": "kim"}).status_code == 409


def test_a_guess_names_no_client_until_a_person_does(office):
    job = office.read(an_urgent_letter(DEBT, In_Reply_To=OTHER["message_id"]))
    review = review_of(office, job)
    assert job["result"]["claims"][0]["inquiry_id"]
    assert task_of(office, job)["client"] == ""

    office.post(f"{review}/resolve", {"decision": "ignore", "claims": [{"inquiry_id": "Q-2"}]})
    assert task_of(office, job)["client"] == BRUNO
    office.post(f"{review}/undo")
    assert task_of(office, job)["client"] == ""

    change(office, task_of(office, job), client=IMKE)
    read_again(office, job)
    assert [one["job_id"] for one in office.get(f"/clients/{IMKE}")["tasks"]] == [job["id"]]


def test_linking_the_mail_names_the_client_too(office):
    job = office.read(an_urgent_letter())

    office.request("POST", f"/replies/{job['id']}/link", json={"client": BRUNO})
    assert task_of(office, job)["client"] == BRUNO
    office.request("DELETE", f"/replies/{job['id']}/link")
    assert task_of(office, job)["client"] == ""


def test_the_task_finds_its_inquiry_once_that_is_imported(office):
    later = a_debt(3, client_name="Ottilie Brandvold", client_reference="AZ-9/26")
    job = office.read(an_urgent_letter(later))
    before = task_of(office, job)

    office.ask(later)
    office.work()

    assert (before["client"], task_of(office, job)["client"]) == ("", "AZ-9/26")
    assert task_of(office, job)["id"] == before["id"]


def test_the_letter_is_no_answer_until_a_person_says_so(office):
    asking = office.read(a_reply(DEBT, f"Letter of Claim\n\n{QUESTION}"))
    stating = office.read(an_urgent_letter(OTHER))
    assert unanswered(office) == ["Q-1", "Q-2"]

    office.post(f"{review_of(office, asking)}/resolve", {"decision": "ignore", "kind": "question"})
    office.post(f"{review_of(office, stating)}/resolve", {"decision": "book", "kind": "claim_statement"})

    assert unanswered(office) == []
    assert [one["source"] for one in office.every("/tasks")] == ["urgent_letter", "urgent_letter", "reply"]


def test_urgent_letters_lead_the_queue_on_every_page_even_when_postponed(office):
    mails = [a_reply(DEBT, QUESTION), an_urgent_letter(DEBT), a_reply(OTHER, QUESTION), an_urgent_letter()]
    jobs = [office.read(mail) for mail in mails]
    office.post(f"{review_of(office, jobs[1])}/postpone")

    seen, query = [], {}
    while not seen or query["cursor"]:
        page = office.get("/reviews", limit=1, **query)
        seen, query = [*seen, page["items"][0]["job_id"]], {"cursor": page["next"]}

    assert seen == [jobs[at]["id"] for at in (1, 3, 0, 2)]
    assert office.every("/reviews", status="postponed") == []
    office.post(f"/tasks/{task_of(office, jobs[1])['id']}/close")
    assert [one["job_id"] for one in office.every("/reviews", status="postponed")] == [jobs[1]["id"]]


def test_a_follow_up_letter_has_a_task_of_its_own(office):
    first = task_of(office, office.read(an_urgent_letter(DEBT, title="Mahnbescheid", dated=-20)))
    office.post(f"/tasks/{first['id']}/close")

    job = office.read(an_urgent_letter(DEBT, title="Vollstreckungsbescheid"))

    assert date.fromisoformat(task_of(office, job)["due"]) == day() + timedelta(weeks=2)


def test_a_deadline_stays_when_its_debt_is_removed(office):
    task = task_of(office, office.read(an_urgent_letter(DEBT)))

    debt = office.get(f"/clients/{IMKE}")["debts"][0]
    office.request("DELETE", f"/debts/{debt['id']}").raise_for_status()

    assert office.every("/tasks") == office.get(f"/clients/{IMKE}")["tasks"] == [task]


def test_discarding_a_job_spares_a_deadline_that_a_person_has_worked_on(office, db):
    untouched, worked_on = (office.read(an_urgent_letter(DEBT)) for _ in range(2))
    task = change(office, task_of(office, worked_on), due=day(4))

    with db.transaction() as tx:
        for job in (untouched, worked_on):
            tasks.discard(tx, job["id"])

    assert office.every("/tasks") == [task]
