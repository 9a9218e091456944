"""During a deploy, the released processes meet today's rows."""

import os

import jsonschema
import pytest

from app.kinds import job_kinds
from app.local.backups.restoring import restore
from app.local.backups.saving import save
from tests.support import releases
from tests.support.casework import IMKE, a_debt, dump
from tests.support.office import drain
from tests.support.processes import Processes
from tests.support.urgent import an_urgent_letter, change, day, pay_by
from tests.support.waiting import until

DEBT = a_debt(1)


@pytest.fixture
def more_settings(smtp, callback):
    return smtp.settings | callback.settings | {"callback_deadlines": True}


@pytest.fixture
def tasks(office):
    """One of each sort, with their alerts still in the queue."""
    office.ask(DEBT)
    for letter in (an_urgent_letter(DEBT, pay_by(9)), an_urgent_letter()):
        office.receive(letter)
    drain(office.settings, [kind for kind in job_kinds(office.settings) if kind.name == "reply"])
    for fields in ({}, {"inquiry_id": "Q-1"}, {"client": IMKE, "urgent": "eviction"}):
        office.post("/tasks", {"title": "Ring her", **fields})
    return [change(office, task, due=day(30)) for task in office.every("/tasks")]


def test_the_release_delivers_the_alerts_and_loses_no_deadline(
    settings, tmp_path, office, tasks, smtp, callback
):
    checkout = releases.unpack(tmp_path / "released")
    if checkout is None:
        pytest.skip(f"this clone lacks the released commit {releases.RELEASED}")
    assert smtp.mails == []

    with Processes(settings, checkout, os.environ, checkout) as released:
        released.start("app", "worker", poll_interval_seconds=0.05)
        _, old = released.web()
        for review in old.every("/reviews"):
            old.post(f"/jobs/{review['job_id']}/retry")
        until(old.is_idle)
        for review in old.every("/reviews"):
            old.post(f"/reviews/{review['id']}/resolve", {"decision": "ignore"})
        assert (old.every("/tasks"), old.get(f"/clients/{IMKE}")["name"]) == ([], "Imke Sandvoss")
        assert old.request("GET", f"/clients/{IMKE}/data").status_code == 200
        promised = old.client.get("/openapi.json").json()["components"]

    assert office.every("/jobs", status="failed") == []
    assert sum("Urgent " in mail.get_content() for mail in smtp.mails) == 3
    assert [body["type"] for _, body in callback.calls].count("deadline.opened") == 3
    assert sorted(office.every("/tasks"), key=str) == sorted(tasks, key=str)
    schema = {"$ref": "#/components/schemas/Task", "components": promised}
    for task in tasks:
        jsonschema.validate(task, schema, format_checker=jsonschema.FormatChecker())


def test_a_backup_keeps_tasks_and_what_has_been_told(tasks, database_url, new_database, tmp_path):
    restored = new_database("template0")

    save(database_url, tmp_path / "office.dump")
    restore(restored, tmp_path / "office.dump")

    def rows(url):
        return [line for line in dump(url).splitlines() if any(task["id"] in line for task in tasks)]

    assert rows(restored) == rows(database_url)
    assert sum("\topened\t" in line for line in rows(restored)) == 3
