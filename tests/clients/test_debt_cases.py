"""The cases in ../shared/faults/debts: follow-up doubles no debt unmarked, and erasure spares strangers."""

import pytest

from tests.support.casework import unzipped

GRETA, PAUL, ILSE, STEFAN, OLGA, BRUNO = (f"T-{number}/26" for number in (101, 102, 103, 104, 105, 107))
MICHAEL, BERTA, KURT = (f"T-{number}/26" for number in (110, 111, 112))
ARKONA = "Arkona Portfolio GmbH"


@pytest.fixture
def cases(shared):
    if not (folder := shared / "faults/debts").is_dir():
        pytest.skip("the cases in ../shared/faults/debts are not there")
    return folder


@pytest.fixture
def take_list(office, cases):
    def take(name):
        content = (cases / f"{name}.csv").read_bytes()
        report = office.request("POST", "/inquiries", content=content).raise_for_status().json()
        assert report["refused"] == []
        return report

    return take


@pytest.fixture
def read(office, cases):
    return lambda *names: [office.read((cases / f"{name}.eml").read_bytes())["id"] for name in names]


def file_of(office, client):
    return office.get(f"/clients/{client}")


def totals(file):
    return {" ".join(debt["inquiry_ids"]): debt["total"] for debt in file["debts"]}


def marked(file):
    return [" ".join(debt["inquiry_ids"]) for debt in file["debts"] if debt["may_duplicate"]]


def sums(file):
    return [(one["total"], one["is_provisional"]) for one in file["sums"]]


def votes(file):
    return {vote["creditor_name"]: vote["answer"] for vote in file["tally"]["creditors"]}


def unanswered(office, client):
    return [one["inquiry_id"] for one in office.every("/reminders", client=client, days=0)]


def exported(office, client):
    return unzipped(office.request("GET", f"/clients/{client}/data").raise_for_status().content)


def erase(office, client):
    return office.post(f"/clients/{client}/erasure", {"confirm": client})


def original(office, job_id):
    return office.request("GET", f"/replies/{job_id}/original").raise_for_status().content


def test_an_offer_that_quotes_a_revealed_reference_joins_its_debt(office, take_list, read):
    take_list("l1")
    read("t1", "t2", "t3")

    take_list("l2")
    read("t4", "t5", "t6")

    file = file_of(office, GRETA)
    assert totals(file) == {"T1 T4": "4200.00", "T2 T5": "3000.00", "T3 T6": "800.00"}
    assert (sums(file), marked(file)) == ([("8000.00", False)], [])
    assert list(votes(file).values()) == ["accepted"] * 3
    assert file["tally"]["is_agreed"]
    assert file["tally"]["whole"] == {"heads": 3, "sums": {"EUR": "8000.00"}}


def test_a_reminder_without_a_reference_is_marked_and_one_merge_settles_it(office, take_list, read):
    report = take_list("l1")
    read("u1", "u2", "u4")

    file = file_of(office, PAUL)
    reported = [(one["inquiry_id"], one["may_duplicate"]) for one in report["possible_duplicates"]]
    assert reported == [("U2", ["U1"])]
    assert totals(file) == {"U1": "640.00", "U2": "640.00", "U3 U4": "1100.00"}
    assert (sums(file), marked(file), file["is_provisional"]) == ([("2380.00", True)], ["U1", "U2"], True)

    first, second = (debt["id"] for debt in file["debts"] if debt["may_duplicate"])
    office.post(f"/debts/{second}/merge", {"other": first})

    file = file_of(office, PAUL)
    assert totals(file) == {"U1 U2": "640.00", "U3 U4": "1100.00"}
    assert (sums(file), marked(file), file["is_provisional"]) == ([("1740.00", False)], [], False)


@pytest.fixture
def sold(office, take_list, read):
    take_list("l1")
    read("z1", "z2", "z3")
    office.post("/claims/Z1/handover", {"creditor_name": ARKONA, "creditor_email": "post@arkona.example"})


def test_a_letter_to_the_buyer_of_a_claim_joins_the_debt_that_was_sold(office, sold, take_list):
    take_list("l3")

    file = file_of(office, BRUNO)
    assert (totals(file), marked(file)) == ({"Z1 Z3": "1050.00", "Z2": "1500.00"}, [])
    (debt,) = (one for one in file["debts"] if one["former_holders"])
    assert (debt["creditor_name"], debt["creditor_reference"]) == (ARKONA, "AP-909091")
    assert set(debt["references"]) == {"AP-909091", "NM-500600"}


def test_the_buyers_figure_takes_the_place_of_the_sellers(office, sold, take_list, read):
    take_list("l3")

    (job_id,) = read("z5")

    file = file_of(office, BRUNO)
    assert office.job(job_id)["result"]["doubts"] == []
    assert totals(file) == {"Z1 Z3": "1120.00", "Z2": "1500.00"}
    assert (sums(file), marked(file)) == ([("2620.00", False)], [])


def test_a_figure_on_one_of_two_debts_under_one_number_leaves_the_other_unanswered(office, take_list):
    take_list("l1")
    assert unanswered(office, ILSE) == ["V1", "V2"]

    office.post("/claims/V1/bookings", {"total": "310.00", "why": "By phone"})

    file = file_of(office, ILSE)
    assert (totals(file), marked(file)) == ({"V1": "310.00", "V2": None}, [])
    assert unanswered(office, ILSE) == ["V2"]


@pytest.mark.parametrize(
    ("client", "offer", "covered", "answers"),
    [
        (BERTA, "B3", ["B1", "B2"], {"Korvex Inkasso GmbH": "accepted", "Uferbank AG": "silent"}),
        (KURT, "K3", ["K1", "K2"], {"Stadtwerke Au GmbH": "accepted"}),
    ],
    ids=["without a reference", "under one customer number"],
)
def test_a_yes_to_an_offer_about_several_debts_counts_for_all(
    office, take_list, client, offer, covered, answers
):
    take_list("l4")

    office.post(f"/claims/{offer}/bookings", {"kind": "settlement_accepted", "why": "By phone"})

    file = file_of(office, client)
    assert (votes(file), marked(file)) == (answers, [])
    assert [debt["inquiry_id"] for debt in file["debts"] if debt["shared_offers"] == [offer]] == covered


def test_a_letter_signed_by_a_clients_namesake_is_neither_exported_nor_erased(office, cases, take_list, read):
    take_list("l4")
    (job_id,) = read("third")

    export = exported(office, MICHAEL)
    report = erase(office, MICHAEL)

    assert sorted(export) == ["client.json", "schedule.xlsx"]
    assert not [trace for trace in ("Pietsch", "55880011", job_id) if trace.encode() in export["client.json"]]
    assert (report["inquiries"], report["mail"], report["shared_mail"]) == (1, [], [])
    assert report["left_for_a_person"] == [job_id]
    assert original(office, job_id) == (cases / "third.eml").read_bytes()


def test_erasing_a_clerks_namesake_leaves_the_other_clients_file_whole(office, cases, take_list, read):
    take_list("l1")
    his, hers = read("w1", "x1")
    before, letter = file_of(office, OLGA), (cases / "x1.eml").read_bytes()
    assert totals(before) == {"X1": "5250.00"}

    erase(office, STEFAN)

    assert office.request("GET", f"/clients/{STEFAN}").status_code == 404
    assert office.request("GET", f"/jobs/{his}").status_code == 404
    assert file_of(office, OLGA) == before
    assert original(office, hers) == letter
    assert letter in exported(office, OLGA).values()
