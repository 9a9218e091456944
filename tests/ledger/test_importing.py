from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa

from app.ledger import inquiries
from app.reading.model import Inquiry
from app.replies import handler, telling
from tests.support.office import a_mail, a_statement, an_inquiry
from tests.support.waiting import until

LIST = b"Kennziffer;Klient;Betrag;Notiz\nA-1;Ann Lee;1.234;x\nA-2;;5;y\n"
OPTIONS = {"column": "id=Kennziffer", "decimal": "comma"}
BOOKED_ONCE = {"Q-1": ("1250.40", 1)}


def counts(report):
    return report["created"], report["updated"], report["unchanged"]


def test_a_row_overwrites_the_inquiry_with_its_id(office):
    office.ask(an_inquiry(1), an_inquiry(2))
    report = office.post("/inquiries", [an_inquiry(1), an_inquiry(2, amount=5), an_inquiry(3)])
    assert counts(report) == (1, 1, 1)
    assert [one["amount"] for one in office.every("/inquiries")] == [None, "5.00", None]


@pytest.mark.parametrize("body", [{"content": LIST}, {"files": {"file": ("list.csv", LIST)}}])
def test_a_dry_run_reports_what_the_import_then_does(office, body):
    dry = office.request("POST", "/inquiries", params=OPTIONS | {"dry_run": True}, **body).json()
    assert office.every("/inquiries") == []

    real = office.request("POST", "/inquiries", params=OPTIONS, **body).json()
    assert real == dry | {"dry_run": False}
    assert (counts(real), real["ignored_columns"], real["refused"][0]["row"]) == ((1, 0, 0), ["Notiz"], 3)
    assert [one["amount"] for one in office.every("/inquiries")] == ["1234.00"]


@pytest.mark.parametrize(
    "request_",
    [
        {"content": LIST},
        {"content": LIST, "params": OPTIONS | {"dryrun": True}},
        {"content": LIST, "params": OPTIONS | {"encoding": "hex"}},
        {"files": {"list": ("list.csv", LIST)}, "params": OPTIONS},
        {"files": {"file": ("list.csv", LIST)}, "data": {"dry_run": "true"}, "params": OPTIONS},
    ],
)
def test_a_request_that_is_not_understood_stores_nothing(office, request_):
    assert office.request("POST", "/inquiries", **request_).status_code == 422
    assert office.every("/inquiries") == []


def test_a_reply_that_came_before_its_inquiry_is_booked_after_the_import(office):
    office.read(a_statement())
    assert office.post("/inquiries", [an_inquiry()], dry_run=True)["read_again"] == 1
    assert office.is_idle()

    assert office.post("/inquiries", [an_inquiry()])["read_again"] == 1
    office.work()
    assert (office.balances(), office.every("/reviews")) == (BOOKED_ONCE, [])


def test_only_a_change_and_only_an_open_doubt_about_the_match_bring_a_second_reading(office):
    office.ask()
    stranger = {"From": "post@elsewhere.example"}
    office.receive(a_mail("Account ZX-99120. The total balance outstanding is EUR 10.00.", **stranger))
    office.receive(a_mail("Account ZX-99121. The total balance outstanding is EUR 20.00.", **stranger))
    office.read(a_mail("Imke Sandvoss, account HE-730001. Please send us a signed letter of authority."))
    settled, _, _ = sorted(
        office.every("/reviews"), key=lambda one: "no_inquiry" not in one["reading"]["doubts"]
    )
    office.post(f"/reviews/{settled['id']}/resolve", {"decision": "ignore"})

    assert office.post("/inquiries", [an_inquiry()])["read_again"] == 0
    assert office.post("/inquiries", [an_inquiry(2)])["read_again"] == 1


def test_repeating_an_import_that_was_cut_off_queues_what_it_left_behind(office, db):
    office.read(a_statement())
    with db.transaction() as tx:
        inquiries.save(tx, [Inquiry(**an_inquiry())])

    report = office.post("/inquiries", [an_inquiry()])
    assert (report["unchanged"], report["read_again"]) == (1, 1)


def test_an_import_that_commits_while_the_reply_is_being_read_is_not_missed(office, monkeypatch):
    read = handler.read

    def read_during_an_import(*arguments, **options):
        office.ask()
        return read(*arguments, **options)

    monkeypatch.setattr(handler, "read", read_during_an_import)
    job_id = office.receive(a_statement())
    until(lambda: office.work() or office.job(job_id)["status"] == "completed")
    assert office.balances() == BOOKED_ONCE


def test_an_import_waits_for_a_review_that_is_about_to_commit(office, db, monkeypatch):
    announce, imports = telling.tell, []

    def is_waiting():
        with db.statements() as connection:
            return connection.scalar(sa.text("SELECT count(*) FROM pg_locks WHERE NOT granted"))

    def announce_during_an_import(*arguments):
        if not imports:
            imports.append(pool.submit(office.post, "/inquiries", [an_inquiry()]))
            until(lambda: imports[0].done() or is_waiting())
        announce(*arguments)

    monkeypatch.setattr(telling, "tell", announce_during_an_import)
    with ThreadPoolExecutor() as pool:
        office.read(a_statement())
    assert imports[0].result()["read_again"] == 1
    office.work()
    assert office.balances() == BOOKED_ONCE
