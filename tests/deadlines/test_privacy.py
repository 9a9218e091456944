import json

import pytest

from app.deliveries.outbox import Outbox
from app.ledger import alerting
from tests.support.casework import BRUNO, IMKE, TARN, a_debt, case, dump, unzipped
from tests.support.office import a_mail
from tests.support.urgent import BALANCE, an_urgent_letter, as_json, change, day, pay_by, task_of

HERS, HIS = a_debt(1), a_debt(2, client=BRUNO)


@pytest.fixture
def more_settings(smtp, callback):
    return smtp.settings | callback.settings | {"callback_deadlines": True}


@pytest.fixture(autouse=True)
def _asked(office):
    office.ask(HERS, HIS)


def erase(office, client):
    return office.post(f"/clients/{client}/erasure", {"confirm": client})


def exported(office, client):
    return json.loads(unzipped(office.request("GET", f"/clients/{client}/data").content)["client.json"])


def add(office, title, **fields):
    return office.post("/tasks", as_json({"title": title, **fields}))


def age(db, days):
    with db.transaction() as tx:
        for table, column in (("jobs", "finished_at"), ("reviews", "resolved_at"), ("tasks", "closed_at")):
            tx.exec_driver_sql(f"UPDATE {table} SET {column} = {column} - interval '{days} days'")


@pytest.fixture
def shared_letter(office, db):
    """About both, with a quote that names both."""
    parts = ["Notice of Enforcement", *(f"{case(debt)}\n{BALANCE}" for debt in (HERS, HIS)), pay_by(9)]
    job = office.read(a_mail("\n\n".join(parts)))
    with db.transaction() as tx:
        tx.exec_driver_sql(
            "UPDATE tasks SET quote = 'Enforcement against Imke Sandvoss and Bruno Käfernburg'"
        )
    return job


def test_export_and_erasure_take_every_task_and_alert_of_the_client(office, database_url):
    office.read(an_urgent_letter(HERS))
    named = task_of(office, office.read(an_urgent_letter()))
    change(office, named, client=IMKE)
    his = task_of(office, office.read(an_urgent_letter(HIS)))
    add(office, "Zebra hearing", client=IMKE, urgent="eviction", due=day(2))  # its alerts are still queued
    add(office, "Zebra call", inquiry_id="Q-1")

    held = exported(office, IMKE)
    assert (len(held["file"]["tasks"]), len(held["replies"]), len(held["passed_on"])) == (4, 2, 6)

    report = erase(office, IMKE)
    assert (report["tasks"], report["open_deadlines"], report["replies"]) == (4, 3, 2)
    assert office.every("/tasks") == [his]
    stored = dump(database_url)
    assert [word for word in ("Sandvoss", IMKE, "Zebra", "Brandvold") if word in stored] == []


def test_a_shared_letters_deadline_outlives_one_client_without_their_name(
    office, shared_letter, database_url
):
    assert task_of(office, shared_letter)["client"] == ""
    change(office, task_of(office, shared_letter), client=BRUNO)
    assert "Sandvoss" not in json.dumps(exported(office, BRUNO))
    assert exported(office, IMKE)["file"]["tasks"] == []

    erase(office, IMKE)

    task = task_of(office, shared_letter)
    assert (task["quote"], task["due"]) == (
        "Enforcement against [removed] [removed] and Bruno Käfernburg",
        str(day(9)),
    )
    assert "Sandvoss" not in dump(database_url)


def test_an_alert_that_an_erasure_took_from_the_queue_is_written_anew(office, db, shared_letter, smtp):
    assert alerting.remind(db, Outbox(office.settings), day(9)) == 1

    erase(office, IMKE)
    alerting.remind(db, Outbox(office.settings), day(9))
    office.work()

    [_, again] = smtp.mails
    assert "due today" in again["Subject"]
    assert "Sandvoss" not in again.get_content()


def test_an_alert_under_the_wrong_client_goes_with_that_client(office, database_url):
    task = add(office, "Hearing", client=IMKE, urgent="eviction")
    office.work()
    task = change(office, task, client=BRUNO)

    erase(office, IMKE)

    assert office.every("/tasks") == [task]
    assert "Sandvoss" not in dump(database_url)


def test_a_task_that_only_mentions_the_client_is_left_to_a_person(office, database_url):
    task = add(office, "Ring Imke Sandvoss", urgent="other")
    add(office, "Ring Mr Sandvoss at the court about Imke's file", client=BRUNO)

    assert erase(office, IMKE)["tasks_that_mention"] == [task["id"]]

    office.request("DELETE", f"/tasks/{task['id']}").raise_for_status()
    assert "Imke Sandvoss" not in dump(database_url)


def test_erasing_a_letter_takes_a_deadline_that_is_nobodys_and_keeps_a_clients(office, database_url):
    strangers, hers = office.read(an_urgent_letter(title="Mahnbescheid")), office.read(an_urgent_letter(HERS))
    task = task_of(office, hers)
    assert [office.get(f"/jobs/{job['id']}/erasure")["lost_deadlines"] for job in (strangers, hers)] == [1, 0]

    for job in (strangers, hers):
        office.request("DELETE", f"/jobs/{job['id']}").raise_for_status()
    office.post(f"/reviews/{office.every('/reviews')[0]['id']}/resolve", {"decision": "ignore"})

    assert office.every("/tasks") == [task]
    assert "Mahnbescheid" not in dump(database_url)


def test_a_hold_keeps_a_task_and_its_letter(office):
    job = office.read(an_urgent_letter())
    change(office, task_of(office, job), client=IMKE)
    own = add(office, "Ring her", client=IMKE)
    office.request("PUT", f"/clients/{IMKE}/hold", json={"why": "Court case"})

    answers = [office.request("DELETE", path) for path in (f"/jobs/{job['id']}", f"/tasks/{own['id']}")]

    assert [one.status_code for one in answers] == [409, 409]


def test_an_open_deadline_never_expires_and_what_is_closed_and_nobodys_does(office, db):
    jobs = [office.read(an_urgent_letter()) for _ in range(2)]
    for review in office.every("/reviews"):
        office.post(f"/reviews/{review['id']}/resolve", {"decision": "ignore"})
    still_open = [task_of(office, jobs[0]), add(office, "Open")]
    filed = add(office, "Filed", client=IMKE)
    for task in (task_of(office, jobs[1]), add(office, "Done"), filed):
        office.post(f"/tasks/{task['id']}/close")
    age(db, 400)

    report = office.post("/retention")

    assert (report["ignored_mail"], report["tasks"]) == (1, 1)
    assert office.every("/tasks") == still_open
    assert [one["id"] for one in office.every("/tasks", status="closed")] == [filed["id"]]


def test_tasks_follow_a_client_to_a_new_name_and_a_new_reference(office):
    debt = a_debt(3, TARN, client_name="Jon Achterberg", client_reference="")
    office.ask(debt)
    [client] = office.every("/clients", q="Achterberg")
    add(office, "Ring him", client=client["client"])

    office.request("PATCH", f"/clients/{client['client']}", json={"name": "Jon Lind"}).raise_for_status()
    assert [one["client_name"] for one in office.every("/tasks")] == ["Jon Lind"]

    office.ask(debt | {"client_name": "Jon Lind", "client_reference": "AZ-7/26"})
    assert [one["title"] for one in office.get("/clients/AZ-7/26")["tasks"]] == ["Ring him"]
