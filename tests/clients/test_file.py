from datetime import timedelta

import pytest

from app.jobs.store.tables import jobs
from tests.support.casework import (
    BRUNO,
    IMKE,
    ORVIK,
    TARN,
    a_balance,
    a_debt,
    a_reply,
    an_offer,
)
from tests.support.office import a_mail

HALDEN_DEBT = a_debt(1, amount="900.00")
BUYER = {"creditor_name": "Brack Capital Ltd", "creditor_email": "post@brack.example"}
SOLD = "We have sold this account to Brack Capital Ltd. Please address all further letters to them."


def file(office, client=IMKE):
    return office.get(f"/clients/{client}")


def totals(office):
    return [(debt["creditor_name"], debt["total"]) for debt in file(office)["debts"]]


@pytest.fixture
def booked(office):
    """The booking of a reply that states 1,000.00."""
    office.ask(HALDEN_DEBT)
    office.read(a_balance(HALDEN_DEBT, "EUR 1,000.00"))
    return file(office)["debts"][0]["history"][0]


def test_each_currency_has_its_own_sum_and_shares_and_an_estimate_is_in_none(office):
    debts = [HALDEN_DEBT, a_debt(2, TARN), a_debt(3, ORVIK, currency="GBP"), a_debt(4, TARN, amount="77.00")]
    office.ask(*debts, a_debt(5, client=BRUNO))
    for debt, amount in zip(debts, ("EUR 250.00", "EUR 750.00", "GBP 40.00"), strict=False):
        office.receive(a_balance(debt, amount))
    office.work()

    found = file(office)

    assert [(one["currency"], one["total"]) for one in found["sums"]] == [
        ("EUR", "1000.00"),
        ("GBP", "40.00"),
    ]
    shares = {debt["inquiry_id"]: debt["share"] for debt in found["debts"]}
    assert shares == {"Q-1": "25.00", "Q-2": "75.00", "Q-3": "100.00", "Q-4": None}
    assert (found["unstated"], found["tally"]) == (1, None)
    assert "EUR 250.00" in found["debts"][0]["source"]["evidence"]["quote"]


@pytest.mark.parametrize(
    ("letters", "expected"),
    [
        ([an_offer(2, HALDEN_DEBT)], [["Q-1", "Q-2"]]),
        (
            [an_offer(2, HALDEN_DEBT, creditor_name="HALDEN energy", creditor_reference="he 730001")],
            [["Q-1", "Q-2"]],
        ),
        ([an_offer(2, HALDEN_DEBT, creditor_reference="")], [["Q-1", "Q-2"]]),
        ([a_debt(2)], [["Q-1"], ["Q-2"]]),
        ([a_debt(2, creditor_reference="")], [["Q-1"], ["Q-2"]]),
        ([a_debt(2, TARN, creditor_reference="HE-730001")], [["Q-1"], ["Q-2"]]),
        ([a_debt(2), an_offer(3, HALDEN_DEBT, creditor_reference="")], [["Q-1"], ["Q-2"]]),
    ],
)
def test_letters_about_one_debt_are_one_row(office, letters, expected):
    office.ask(HALDEN_DEBT, *letters)

    assert [debt["inquiry_ids"] for debt in file(office)["debts"]] == expected


def test_a_person_can_join_and_part_debts(office):
    office.ask(HALDEN_DEBT, an_offer(2, HALDEN_DEBT), a_debt(3, TARN))

    office.request("PATCH", "/claims/Q-2", json={"same_debt_as": "Q-2"}).raise_for_status()
    office.request("PATCH", "/claims/Q-3", json={"same_debt_as": "Q-1"}).raise_for_status()

    assert sorted(debt["inquiry_ids"] for debt in file(office)["debts"]) == [["Q-1", "Q-3"], ["Q-2"]]
    assert office.request("PATCH", "/claims/Q-3", json={"same_debt_as": "Q-9"}).status_code == 422


def test_a_client_without_a_reference_has_a_file_under_a_code(office):
    office.ask(a_debt(1, client_reference=""), a_debt(2, TARN, client_reference=""), a_debt(3, client=BRUNO))

    [found] = office.every("/clients", q="sandvoß")

    assert found["client"].startswith("~")
    assert len(file(office, found["client"])["debts"]) == 2


def test_a_figure_from_a_phone_call_holds_from_today_and_can_be_undone(office, booked):
    entered = office.post("/claims/Q-1/bookings", {"total": "880.10", "why": "Rang their helpline"})

    [debt] = file(office)["debts"]
    assert (debt["total"], debt["currency"], debt["source"]["booked_by"]) == ("880.10", "EUR", "api")
    assert len(debt["history"]) == 2

    office.post(f"/bookings/{entered['id']}/undo")
    assert office.balances()["Q-1"][0] == "1000.00"
    assert office.request("POST", f"/bookings/{entered['id']}/undo").status_code == 409


@pytest.mark.parametrize(
    "fault",
    [
        {"total": "-1"},
        {"total": None},
        {"why": " "},
        {"iban": "DE00123"},
        {"as_of": "2062-01-01"},
        {"totl": 1},
    ],
)
def test_a_bad_entry_names_its_field_and_books_nothing(office, fault):
    office.ask(HALDEN_DEBT)

    answer = office.request("POST", "/claims/Q-1/bookings", json={"total": "5.00", "why": "Rang"} | fault)

    assert answer.status_code == 422
    assert next(iter(fault)) in answer.json()["detail"]
    assert office.balances() == {}


def test_a_correction_keeps_the_date_and_only_the_quotes_that_still_hold(office, booked):
    costs = office.post(f"/bookings/{booked['id']}/correct", {"costs": "12.00", "why": "Missed"})
    total = office.post(f"/bookings/{costs['id']}/correct", {"total": "1012.00", "why": "Without costs"})

    assert (costs["total"], costs["as_of"], costs["evidence"]) == (
        "1000.00",
        "2026-03-10",
        booked["evidence"],
    )
    assert (total["costs"], total["job_id"]) == ("12.00", booked["job_id"])
    assert "total" not in {one["field"] for one in total["evidence"]}


def test_undoing_again_and_again_goes_back_to_nothing(office, booked):
    entry = office.post(f"/bookings/{booked['id']}/correct", {"total": "2.00", "why": "Wrong"})
    entry = office.post(f"/bookings/{entry['id']}/correct", {"total": "3.00", "why": "Wrong too"})

    seen = [(entry := office.post(f"/bookings/{entry['id']}/undo"))["total"] for _ in range(3)]

    assert seen == ["2.00", "1000.00", None]


@pytest.mark.parametrize(("change", "left"), [("undo", None), ("correct", "7.00")])
def test_reading_the_reply_again_does_not_overrule_the_person(office, booked, change, left):
    office.post(f"/bookings/{booked['id']}/{change}", {"total": "7.00", "why": "Wrong"})

    office.post(f"/jobs/{booked['job_id']}/retry")
    office.work()

    assert office.job(booked["job_id"])["status"] == "completed"
    assert (file(office)["debts"][0]["total"], office.every("/reviews")) == (left, [])


def test_an_added_debt_gets_the_reply_that_revealed_it(office):
    office.ask(HALDEN_DEBT)
    hidden = a_debt(8, TARN)
    office.read(a_balance(hidden, "EUR 64.00", In_Reply_To=None))
    new = {name: hidden[name] for name in ("creditor_name", "creditor_email", "creditor_reference")}

    office.post(f"/clients/{IMKE}/debts", new)
    office.work()

    assert totals(office) == [("Halden Energy Ltd", None), (TARN, "64.00")]
    assert office.every("/reviews") == []
    assert office.request("POST", f"/clients/{IMKE}/debts", json=new).status_code == 409


def test_an_import_changes_all_but_what_a_person_entered(office, booked):
    form = {"representative": "Quill & Partners", "creditor_reference": HALDEN_DEBT["creditor_reference"]}
    office.request("PATCH", "/claims/Q-1", json=form).raise_for_status()
    office.post("/claims/Q-1/bookings", {"total": "880.10", "why": "Rang"})

    report = office.post(
        "/inquiries", [HALDEN_DEBT | {"creditor_reference": "NEW-1234", "representative": "Other"}]
    )

    [debt] = file(office)["debts"]
    assert (debt["representative"], debt["creditor_reference"]) == ("Quill & Partners", "NEW-1234")
    assert (debt["total"], report["updated"], report["entries_kept"]) == ("880.10", 1, 1)


def test_a_new_holder_replaces_the_old_and_is_no_second_debt(office, booked):
    office.read(a_reply(HALDEN_DEBT, SOLD))
    assert [task["kind"] for task in office.every("/tasks")] == ["handed_over"]

    office.post("/claims/Q-1/handover", BUYER | {"creditor_reference": "BC-558812"})
    # The office's own list still has the old creditor, and then gains a letter to the new one.
    office.ask(HALDEN_DEBT, an_offer(2, HALDEN_DEBT), a_debt(3, "Brack Capital", creditor_reference=""))
    office.read(a_balance(HALDEN_DEBT | BUYER | {"creditor_reference": "BC-558812"}, "EUR 1,100.00"))

    assert totals(office) == [("Brack Capital Ltd", "1100.00")]
    assert file(office)["debts"][0]["former_holders"] == ["Halden Energy Ltd"]
    assert office.every("/tasks") == []


def test_the_old_holder_cannot_wipe_out_the_debt(office, booked):
    office.post("/claims/Q-1/handover", BUYER)

    job = office.read(a_reply(HALDEN_DEBT, "The account is settled in full, and nothing is owed to us."))

    assert "former_holder" in job["result"]["doubts"]
    assert totals(office) == [("Brack Capital Ltd", "1000.00")]


def test_opening_and_exporting_are_logged(office):
    office.ask(HALDEN_DEBT)
    office.read(a_mail("Nothing to do with it."))

    for path in ("", "/schedule", "/data"):
        office.request("GET", f"/clients/{IMKE}{path}").raise_for_status()

    logged = [(entry["who"], entry["action"]) for entry in office.every("/audit", object_id=IMKE)]
    assert logged == [("api", "export_client"), ("api", "export_schedule"), ("api", "open_client")]


@pytest.mark.parametrize(
    "other",
    [
        {"creditor_reference": "unknown"},
        {"creditor_reference": "HE-730001", "creditor_name": TARN},
        {"creditor_reference": "HE-730001", "amount": "40.00", "sent_at": "2026-02-01"},
    ],
    ids=["a word for a reference", "one agency's file for two creditors", "two amounts on one day"],
)
def test_debts_that_only_look_alike_stay_apart(office, other):
    first = HALDEN_DEBT | {"creditor_reference": other["creditor_reference"]}
    office.ask(first, a_debt(2, sent_at="2026-02-20") | other)

    assert len(file(office)["debts"]) == 2


def test_the_first_letter_of_a_debt_can_be_parted_from_the_rest(office):
    office.ask(HALDEN_DEBT, an_offer(2, HALDEN_DEBT), an_offer(3, HALDEN_DEBT))

    office.request("PATCH", "/claims/Q-1", json={"same_debt_as": "Q-1"}).raise_for_status()

    assert [debt["inquiry_ids"] for debt in file(office)["debts"]] == [["Q-1"], ["Q-2", "Q-3"]]


def test_naming_a_representative_leaves_the_debt_its_reference(office):
    office.ask(HALDEN_DEBT, an_offer(2, HALDEN_DEBT, creditor_reference=""))

    office.request("PATCH", "/claims/Q-1", json={"representative": "Quill"}).raise_for_status()

    [debt] = file(office)["debts"]
    assert (debt["inquiry_id"], debt["creditor_reference"]) == ("Q-1", "HE-730001")


def test_what_a_buyer_holds_besides_stays_a_debt_of_its_own(office, booked):
    office.ask(a_debt(2, "Brack Capital", creditor_reference=""))
    office.post("/claims/Q-2/bookings", {"total": "300.00", "why": "Rang"})

    office.post("/claims/Q-1/handover", BUYER)
    office.post(f"/clients/{IMKE}/debts", BUYER | {"total": "50.00"})

    assert [total for _, total in totals(office)] == ["1000.00", "300.00", "50.00"]


@pytest.mark.parametrize("days_later", [0, 3])
def test_a_re_encoded_copy_of_a_mail_from_the_future_is_not_booked_again(office, db, days_later):
    office.ask(HALDEN_DEBT)
    same = {"Date": "1 Mar 2062 09:00 +0000", "Message_ID": "<once@halden.example>"}

    office.receive(a_balance(HALDEN_DEBT, "EUR 5.00", subject="Your letter", **same))
    with db.transaction() as tx:
        tx.execute(jobs.update().values(created_at=jobs.c.created_at - timedelta(days=days_later)))
    office.work()
    office.read(a_balance(HALDEN_DEBT, "EUR 5.00", subject="[EXTERNAL] Your letter", **same))

    assert office.balances() == {"Q-1": ("5.00", 1)}
