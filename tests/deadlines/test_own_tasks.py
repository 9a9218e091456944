import json
from datetime import UTC, datetime, timedelta
from uuid import UUID, uuid4
from zoneinfo import ZoneInfo

import pytest

from tests.support.casework import IMKE, a_debt, a_reply
from tests.support.urgent import as_json, change, day


def add(office, title, **fields):
    return office.post("/tasks", as_json({"title": title, **fields}))


def test_a_person_makes_a_task_and_it_shows_in_the_file_without_hiding_a_reminder(office):
    office.ask(a_debt(1))

    loose = office.post("/tasks", {"note": "Order stamps"})
    filed = add(office, "Ring her", client=IMKE, due=day(3), owner="kim", note="After five")
    on_a_debt = add(office, "Ask for the title", inquiry_id="Q-1")

    assert (loose["title"], loose["client"], loose["due"], loose["urgent"]) == (
        "Order stamps",
        "",
        None,
        None,
    )
    assert (filed["due"], filed["owner"], filed["opened_by"]) == (str(day(3)), "kim", "api")
    assert office.get(f"/clients/{IMKE}")["tasks"] == [filed, on_a_debt]
    assert office.every("/tasks", owner="Kim") == [filed]
    assert len(office.every("/reminders")) == 1
    assert office.request("GET", f"/clients/{IMKE}/schedule?format=zip").status_code == 200
    assert office.post(f"/tasks/{filed['id']}/close", {"note": "Rang"})["note"] == "After five · Rang"


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ({}, 422),
        ({"title": "  "}, 422),
        ({"title": "x", "urgent": "very"}, 422),
        ({"title": "x", "due": "31.01.2027"}, 422),
        ({"title": "x", "client": "nobody"}, 404),
        ({"title": "x", "inquiry_id": "nothing"}, 404),
    ],
)
def test_a_bad_task_is_refused_and_leaves_nothing(office, body, status):
    assert (office.request("POST", "/tasks", json=body).status_code, office.every("/tasks")) == (status, [])


def test_an_urgent_task_of_ones_own_is_counted_by_the_usual_period(office):
    task = add(office, "She brought it in", urgent="court_order", served_on="2026-03-10")

    assert (task["due"], task["due_basis"]) == ("2026-03-24", "counted")


def test_a_replys_task_takes_a_date_and_an_owner_and_keeps_them(office):
    office.ask(a_debt(1))
    job = office.read(a_reply(a_debt(1), "Please send us a signed letter of authority."))
    task = change(office, office.every("/tasks")[0], due=day(5), owner="kim")

    office.post(f"/jobs/{job['id']}/retry")
    office.work()

    assert office.every("/tasks") == [task]
    assert (task["kind"], task["due"], task["owner"]) == ("question", str(day(5)), "kim")


def test_paging_follows_urgency_and_date_and_survives_changes_to_what_was_seen(office):
    wanted = [
        {"urgent": "eviction", "due": day(-1)},
        {"urgent": "other", "due": day(2)},
        {"urgent": "other", "due": day(9)},
        *[{"due": day(1)}] * 3,
        {},
    ]
    for number in (6, 3, 2, 4, 0, 5, 1):
        add(office, str(number), **wanted[number])

    seen, query = [], {}
    while not seen or query["cursor"]:
        page = office.get("/tasks", limit=1, **query)
        [task], query = page["items"], {"cursor": page["next"] and UUID(page["next"])}
        seen.append(task["title"])
        if len(seen) % 2:
            change(office, task, due=day(-5), urgent="other")
        else:
            office.request("DELETE", f"/tasks/{task['id']}").raise_for_status()

    assert seen == list("0123456")
    for cursor in (uuid4(), UUID(int=0), UUID(int=2**128 - 1)):
        assert office.request("GET", f"/tasks?cursor={cursor}").status_code == 200


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Etc/GMT+12"])
def test_today_is_the_offices(processes, office, zone):
    today = datetime.now(UTC).astimezone(ZoneInfo(zone)).date()
    office.ask(a_debt(1, sent_at=str(today - timedelta(days=30))), a_debt(2, sent_at=None))

    listed = processes.call("reminders", "--json", "--days", "0", time_zone=zone).stdout

    assert [json.loads(line)["days"] for line in listed.splitlines()] == [30, 0]


def test_the_commands_add_count_list_and_close(processes, office):
    office.ask(a_debt(1))
    added = processes.call("tasks", "add", "Object [b]", "--urgent", "other", "--client", IMKE, "--json")
    task_id = json.loads(added.stdout)["id"]

    counted = processes.call("tasks", "change", task_id, "--served-on", "2026-01-31", "--period", "1 month")

    assert "Due 2026-03-02. Counted from the day of service. This is no legal advice." in counted.stdout
    for command in (("tasks", "list"), ("clients", "show", IMKE)):
        assert "URGENT: Object [b]" in processes.call(*command).stdout
    assert "period.unit" in processes.call("tasks", "change", task_id, "--period", "2 moons").stderr
    processes.call("tasks", "close", task_id)
    assert processes.call("tasks", "list").stdout == "No tasks.\n"
    assert processes.call("tasks", "erase", task_id, "--yes").returncode == 0
    assert office.every("/tasks", status="closed") == []
