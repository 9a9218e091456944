"""What an office put into the released version is all there in today's: in place, and from a backup."""

import csv
import io
import json
import os

import pytest

from tests.support import releases
from tests.support.casework import (
    BRUNO,
    HALDEN,
    IMKE,
    ORVIK,
    TARN,
    a_balance,
    a_debt,
    a_reply,
    an_offer,
    dump,
)
from tests.support.office import a_mail
from tests.support.processes import Processes
from tests.support.waiting import until

BRACK, QUILL = "Brack Capital Ltd", "Quill Collections Ltd"
ERASED = {"client_name": "Odile Wrenfield", "client_reference": "AZ-6003/26"}

ENERGY, LOAN, PHONE = a_debt(1), a_debt(2, TARN), a_debt(3, ORVIK)
REMINDER = an_offer(4, ENERGY, letter="claim_request", sent_at="2026-02-15")
OFFER = an_offer(5, ENERGY)
COLLECTOR = a_debt(6, QUILL)  # for the phone bill, which only a person can know
CARD, OVERDRAFT = a_debt(7, TARN, BRUNO), a_debt(8, TARN, BRUNO)
OFFER_FOR_BOTH = an_offer(9, CARD, creditor_reference="")
GAS = a_debt(10, HALDEN, BRUNO)
GAS_AGAIN = a_debt(11, HALDEN, BRUNO, creditor_reference="", sent_at="2026-02-15")
OF_THE_ERASED = a_debt(12) | ERASED

# The one change that is meant: the schedule now tells a corrected figure from one that came by phone.
REWORDED = f"[schedules][{IMKE}][0][Source]: 'Entered by hand' became 'Corrected by hand'"


@pytest.fixture
def database_url(new_database):
    return new_database("template0")


@pytest.fixture
def released(settings, tmp_path):
    checkout = releases.unpack(tmp_path / "released")
    if checkout is None:
        pytest.skip(f"this clone lacks the released commit {releases.RELEASED}")
    return Processes(settings, checkout, os.environ, checkout)


def succeed(processes, *command, **settings):
    ended = processes.run(*command, "--json", **settings)
    assert ended.returncode == 0, ended.stderr
    return json.loads(ended.stdout)


def read(office, *mails):
    job_ids = [office.receive(mail) for mail in mails]
    until(office.is_idle)
    return job_ids


def do_casework(office):
    office.ask(ENERGY, LOAN, PHONE, COLLECTOR, CARD, OVERDRAFT, GAS, OF_THE_ERASED)
    *_, unclear, _ = read(
        office,
        a_balance(ENERGY, "EUR 1,250.40"),
        a_balance(LOAN, "EUR 8,000.00"),
        a_balance(PHONE, "EUR 310.00"),
        a_balance(CARD, "EUR 900.00"),
        a_balance(GAS, "EUR 75.50"),
        a_balance(OF_THE_ERASED, "EUR 66.60"),
        a_reply(OVERDRAFT, "It comes to about 420, give or take."),
        a_mail("The total balance outstanding is EUR 12.00.", From="post@unknown.example"),
    )
    [review] = [one for one in office.every("/reviews") if one["job_id"] == unclear]
    decision = {"decision": "book", "kind": "claim_statement"}
    claims = [{"inquiry_id": OVERDRAFT["id"], "total": "420.00"}]
    office.post(f"/reviews/{review['id']}/resolve", decision | {"claims": claims})
    [booking] = office.get(f"/claims/{LOAN['id']}/bookings")
    office.post(f"/bookings/{booking['id']}/correct", {"total": "8100.00", "why": "Costs were left out"})

    office.ask(REMINDER, OFFER, OFFER_FOR_BOTH, GAS_AGAIN)
    read(
        office,
        a_balance(REMINDER, "EUR 1,260.00", Date="Fri, 20 Mar 2026 09:00:00 +0100"),
        a_reply(OFFER, "We accept your offer in full and final settlement."),
        a_reply(LOAN, f"We have sold this account to {BRACK}. Please address all further letters to them."),
    )
    office.post(f"/claims/{LOAN['id']}/handover", {"creditor_name": BRACK, "creditor_reference": "BC-551234"})
    office.request(
        "PATCH", f"/claims/{COLLECTOR['id']}", json={"same_debt_as": PHONE["id"]}
    ).raise_for_status()
    office.post(f"/clients/{ERASED['client_reference']}/erasure", {"confirm": ERASED["client_reference"]})
    until(office.is_idle)


def schedule(office, client):
    answer = office.request("GET", f"/clients/{client}/schedule", params={"format": "csv"})
    return list(csv.DictReader(io.StringIO(answer.raise_for_status().content.decode("utf-8-sig"))))


def all_that_is_shown(office):
    lists = ("/clients", "/inquiries", "/claims", "/jobs", "/replies", "/tasks", "/reminders", "/learned")
    shown = {path: office.every(path) for path in lists}
    return shown | {
        "files": {client: office.get(f"/clients/{client}") for client in (IMKE, BRUNO)},
        "schedules": {client: schedule(office, client) for client in (IMKE, BRUNO)},
        "jobs": {job["id"]: office.job(job["id"]) for job in shown["/jobs"]},
        "reviews": {status: office.every("/reviews", status=status) for status in ("open", "resolved")},
    }


def differences(old, new, path=""):
    """Each released value that is gone or changed. A new field is no difference, but a new item is."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            yield from differences(value, new.get(key, "<missing>"), f"{path}[{key}]")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        yield from differences(dict(enumerate(old)), dict(enumerate(new)), path)
    elif old != new:
        yield f"{path}: {old!r} became {new!r}"


def debts(file):
    return {tuple(debt["inquiry_ids"]): debt["total"] for debt in file["debts"]}


def test_an_upgrade_and_a_restored_backup_show_all_that_the_release_showed(
    released, processes, database_url, new_database, tmp_path
):
    backup, fresh_url = tmp_path / "released.dump", new_database("template0")
    with released:
        assert succeed(released, "migrate") == {"revision": "0014"}
        worker = released.start("app", "worker", poll_interval_seconds=0.05)
        _, office = released.web()
        do_casework(office)
        worker.terminate()
        assert worker.wait() == 0
        before = all_that_is_shown(office)
        succeed(released, "backup", backup)

    assert debts(before["files"][IMKE]) == {
        ("Q-1", "Q-4", "Q-5"): "1260.00",
        ("Q-2",): "8100.00",
        ("Q-3", "Q-6"): "310.00",
    }
    assert debts(before["files"][BRUNO]) == {
        ("Q-7",): "900.00",
        ("Q-8",): "420.00",
        ("Q-10",): "75.50",
        ("Q-11",): None,
    }
    assert sum(debt["shared_offers"] == ["Q-9"] for debt in before["files"][BRUNO]["debts"]) == 2
    assert all(before["reviews"].values())

    succeed(processes, "migrate")
    succeed(processes, "restore", backup, database_url=fresh_url)

    for way, url in {"upgraded": database_url, "restored": fresh_url}.items():
        _, office = processes.web(database_url=url)
        after = all_that_is_shown(office)
        assert list(differences(before, after)) == [REWORDED], way
        every_debt = [debt for file in after["files"].values() for debt in file["debts"]]
        assert {debt["inquiry_id"] for debt in every_debt if debt["may_duplicate"]} == {"Q-10", "Q-11"}, way
        assert ERASED["client_name"] not in dump(url), way

        processes.start("app", "worker", database_url=url, poll_interval_seconds=0.05)
        read(office, a_balance(REMINDER, "EUR 1,270.00", Date="Mon, 20 Apr 2026 09:00:00 +0200"))
        booked_on_the_old_debt = debts(before["files"][IMKE]) | {("Q-1", "Q-4", "Q-5"): "1270.00"}
        assert debts(office.get(f"/clients/{IMKE}")) == booked_on_the_old_debt, way
