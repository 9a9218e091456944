import json
import signal

import pytest
from pymongo import MongoClient

from app.jobs.store.tables import jobs
from tests.support.office import a_statement, an_inquiry, working
from tests.support.waiting import until


@pytest.fixture
def more_settings(mongo, callback, smtp):
    own = {"mongodb_url": mongo.url, "poll_interval_seconds": 0.05}
    return own | callback.settings | smtp.settings


@pytest.fixture
def copies(settings, office):
    office.ask(*map(an_inquiry, (1, 2, 3)))
    with MongoClient(settings.mongodb_url) as client:
        yield client.get_default_database("sortroom")[settings.mongodb_collection]


def totals(copies):
    return {copy["_id"]: copy["total"] for copy in copies.find()}


def test_an_older_booking_never_overwrites_a_newer_however_late_it_is_delivered(office, copies):
    office.read(a_statement("100.00", Date="1 Mar 2026 09:00 +0000"))
    early = office.every("/jobs", kind="delivery")
    office.read(a_statement("90.00", Date="1 Apr 2026 09:00 +0000"))
    office.read(a_statement("110.00", Date="1 Feb 2026 09:00 +0000"))
    copies.update_one({"_id": "Q-1"}, {"$set": {"caseworker": "the office's own field"}})

    for delivery in early:
        office.post(f"/jobs/{delivery['id']}/retry")
    office.work()

    assert copies.find_one() == office.every("/claims")[0] | {
        "_id": "Q-1",
        "caseworker": "the office's own field",
    }
    assert totals(copies) == {"Q-1": "90.00"}


def test_with_each_destination_down_in_turn_the_rest_go_on_and_all_arrives(
    office, copies, settings, mongo, callback, smtp
):
    arrived = {
        smtp: lambda: len(smtp.mails),
        callback: lambda: len(callback.calls),
        mongo: lambda: len(totals(copies)),
    }

    with working(settings):
        for number, down in enumerate(arrived, 1):
            down.stop()
            office.receive(a_statement(number=number))
            until(lambda n=number, down=down: all(arrived[up]() == n for up in arrived if up is not down))
            until(lambda: any(job["error"] and job["status"] != "completed" for job in office.every("/jobs")))
            assert len(office.balances()) == number
            down.start()
            until(lambda n=number, down=down: arrived[down]() >= n and office.is_idle())
            assert arrived[down]() == number


def test_a_worker_killed_between_sending_and_recording_doubles_no_document(office, copies, processes, queue):
    office.receive(a_statement())

    assert processes.start("tests.support.faulty_worker", "dies_after_mongodb").wait() == -signal.SIGKILL
    assert totals(copies) == {"Q-1": "1250.40"}
    queue.let_leases_lapse()
    office.work()

    assert totals(copies) == {"Q-1": "1250.40"}
    assert queue.count(jobs.c.status != "completed") == 0


def test_reconcile_finds_and_repairs_drift(office, copies, processes):
    for number in (1, 2, 3):
        office.receive(a_statement(number=number))
    office.work()
    right = list(copies.find().sort("_id"))
    copies.delete_one({"_id": "Q-1"})
    copies.update_one({"_id": "Q-2"}, {"$set": {"total": "1.00", "version": 10**9}})
    copies.insert_many([{"_id": "Q-9", "inquiry_id": "Q-9", "version": 1}, {"_id": "the office's own"}])

    found = processes.call("reconcile", "--dry-run", "--json")

    assert found.returncode == 1
    assert json.loads(found.stdout) == {
        "checked": 3,
        "missing": ["Q-1"],
        "different": ["Q-2"],
        "orphaned": ["Q-9"],
    }
    assert processes.call("reconcile").stdout.endswith("3 balances checked, 3 repaired.\n")
    assert list(copies.find().sort("_id")) == [*right, {"_id": "the office's own"}]


def test_waiting_copies_go_in_one_write_and_the_newest_stands(office, copies, queue):
    office.post("/kinds/delivery/pause")
    for day in (3, 1, 2):
        for number in (1, 2):
            office.receive(a_statement(f"{day}{number}.00", number, Date=f"{day} Mar 2026 09:00 +0000"))
    office.work()
    office.post("/kinds/delivery/resume")

    office.work()

    assert totals(copies) == {"Q-1": "31.00", "Q-2": "32.00"}
    sent = [job for job in office.every("/jobs", status="completed") if job["lane"] == "mongodb"]
    assert len(sent) == 6
    assert max(job["started_at"] for job in sent) < min(job["finished_at"] for job in sent)
