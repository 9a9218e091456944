import pytest

from tests.support.casework import BRUNO, HALDEN, IMKE, ORVIK, TARN, a_balance, a_debt, a_reply, an_offer
from tests.support.office import a_mail

ONE, TWO = a_debt(1), a_debt(2, TARN)


def file(office, client=IMKE):
    return office.get(f"/clients/{client}")


def letters(office):
    return sorted(debt["inquiry_ids"] for debt in file(office)["debts"])


def debt_of(office, inquiry_id):
    [debt] = [one for one in file(office)["debts"] if inquiry_id in one["inquiry_ids"]]
    return debt


def total(office):
    return [one["total"] for one in file(office)["sums"]]


def change(office, path, **fields):
    return office.request("PATCH", path, json=fields).raise_for_status().json()


def remove(office, path):
    return office.request("DELETE", path).raise_for_status().json()


class TestClients:
    def test_one_is_made_without_a_list_and_only_once(self, office):
        new = {"reference": IMKE, "name": "Imke Sandvoss", "date_of_birth": "1980-04-02"}
        office.post("/clients", new)

        assert (file(office)["date_of_birth"], file(office)["debts"]) == ("1980-04-02", [])
        assert [one["name"] for one in office.every("/clients")] == ["Imke Sandvoss"]
        assert office.request("POST", "/clients", json=new).status_code == 409
        office.ask(ONE)
        assert (len(office.every("/clients")), letters(office)) == (1, [["Q-1"]])

    def test_a_corrected_name_shows_everywhere_and_outlasts_the_next_import(self, office):
        office.ask(ONE)
        office.read(a_balance(ONE, "EUR 80.00"))
        change(office, f"/clients/{IMKE}", name="Imke Brandvold")
        office.ask(ONE, TWO)

        assert (file(office)["name"], file(office)["earlier_names"]) == ("Imke Brandvold", ["Imke Sandvoss"])
        assert {one["client_name"] for one in office.every("/claims")} == {"Imke Brandvold"}

    def test_a_reply_with_the_earlier_name_is_still_booked(self, office):
        office.ask(ONE)
        change(office, f"/clients/{IMKE}", name="Imke Brandvold")

        office.read(a_balance(ONE, "EUR 80.00"))

        assert total(office) == ["80.00"]


def test_the_address_book_is_the_whole_offices_and_no_import_undoes_an_entry(office):
    office.ask(ONE | {"creditor_address": "1 Old Road"}, a_debt(11, client=BRUNO))
    [halden] = office.every("/creditors")

    change(office, f"/creditors/{halden['id']}", address="2 Quay Street")
    office.ask(ONE | {"creditor_address": "1 Old Road"})

    assert (halden["name"], halden["address"]) == (HALDEN, "1 Old Road")
    assert {file(office, one)["debts"][0]["holder"]["address"] for one in (IMKE, BRUNO)} == {"2 Quay Street"}


class TestRegrouping:
    @pytest.fixture(autouse=True)
    def two_booked_debts(self, office):
        office.ask(ONE, TWO, an_offer(3, ONE))
        office.receive(a_balance(ONE, "EUR 100.00"))
        office.read(a_balance(TWO, "EUR 20.00"))
        assert (letters(office), total(office)) == ([["Q-1", "Q-3"], ["Q-2"]], ["120.00"])

    def test_a_merge_counts_once_until_it_is_undone(self, office):
        ours, theirs = debt_of(office, "Q-1")["id"], debt_of(office, "Q-2")["id"]

        merged = office.post(f"/debts/{ours}/merge", {"other": theirs})
        office.ask(ONE, TWO)
        assert total(office) == ["20.00"]

        office.post(f"/changes/{merged['id']}/undo")
        assert (letters(office), total(office)) == ([["Q-1", "Q-3"], ["Q-2"]], ["120.00"])
        assert [(one["what"], bool(one["undone_by"])) for one in file(office)["changes"]] == [
            ("merged", True)
        ]
        assert office.request("POST", f"/changes/{merged['id']}/undo").status_code == 409

    def test_undoing_a_merge_keeps_what_was_entered_since(self, office):
        ours, theirs = debt_of(office, "Q-1")["id"], debt_of(office, "Q-2")["id"]
        change(office, f"/debts/{ours}", ground="Gas", title="Judgment", interest_until="2026-05-01")
        merged = office.post(f"/debts/{ours}/merge", {"other": theirs})
        office.ask(TWO | {"ground": "Loan"})
        assert debt_of(office, "Q-2")["ground"] == "Gas"

        change(office, f"/debts/{theirs}", title="Order")
        office.post(f"/changes/{merged['id']}/undo")

        debt = debt_of(office, "Q-2")
        assert (debt["ground"], debt["title"], debt["interest_until"]) == ("", "Order", None)

    def test_a_split_outlasts_the_next_import(self, office):
        split = office.post(f"/debts/{debt_of(office, 'Q-1')['id']}/split", {"inquiry_ids": ["Q-3"]})
        office.ask(ONE, an_offer(3, ONE))
        assert (letters(office), file(office)["is_provisional"]) == ([["Q-1"], ["Q-2"], ["Q-3"]], False)

        office.post(f"/changes/{split['id']}/undo")
        assert letters(office) == [["Q-1", "Q-3"], ["Q-2"]]

    @pytest.mark.parametrize("what", ["debt", "inquiry"])
    def test_what_is_removed_stays_away_and_comes_back_with_its_figures(self, office, what):
        path = f"/debts/{debt_of(office, 'Q-2')['id']}" if what == "debt" else "/inquiries/Q-2"

        removed = remove(office, path)
        office.ask(TWO)
        assert (total(office), "Q-2" in office.balances()) == (["100.00"], False)

        office.post(f"/changes/{removed['id']}/undo")
        assert total(office) == ["120.00"]

    def test_a_reply_to_a_removed_inquiry_goes_to_a_person(self, office):
        remove(office, "/inquiries/Q-2")

        job = office.read(a_balance(TWO, "EUR 21.00"))

        assert [one["job_id"] for one in office.every("/reviews")] == [job["id"]]

    def test_debts_of_two_clients_cannot_be_merged(self, office):
        office.ask(a_debt(11, client=BRUNO))
        ours, his = debt_of(office, "Q-1")["id"], file(office, BRUNO)["debts"][0]["id"]

        assert office.request("POST", f"/debts/{ours}/merge", json={"other": his}).is_client_error
        assert total(office) == ["120.00"]

    def test_the_command_line_does_the_same(self, office, processes):
        assert processes.call("debts", "merge", "Q-1", "Q-2").returncode == 0
        assert total(office) == ["20.00"]
        [merged] = file(office)["changes"]
        assert merged["id"] in processes.call("debts", "changes", IMKE, "--json").stdout

        assert processes.call("debts", "undo-change", merged["id"]).returncode == 0
        assert total(office) == ["120.00"]


def test_a_possible_duplicate_is_reported_and_once_told_apart_is_not_marked_again(office):
    office.ask(ONE)
    again = a_debt(2, creditor_reference="")

    report = office.post("/inquiries", [again])
    ours, theirs = debt_of(office, "Q-1"), debt_of(office, "Q-2")
    assert (len(report["possible_duplicates"]), ours["may_duplicate"]) == (1, [theirs["id"]])

    office.post(f"/debts/{ours['id']}/tell-apart", {"other": theirs["id"]})
    office.ask(ONE, again)
    assert (letters(office), file(office)["is_provisional"]) == ([["Q-1"], ["Q-2"]], False)


def test_the_lists_debt_id_joins_letters_that_have_nothing_else_in_common(office):
    office.ask(ONE | {"debt_id": "D7", "ground": "Gas"}, TWO | {"debt_id": "D7"})

    [debt] = file(office)["debts"]
    assert (debt["office_key"], debt["ground"]) == ("D7", "Gas")


def test_a_reference_that_a_reply_reveals_finds_the_debt_next_time(office):
    asked = a_debt(1, creditor_reference="")
    office.ask(asked, a_debt(2, TARN), a_debt(3, ORVIK))
    office.read(a_reply(asked, "Our ref: HX-5521907\n\nThe total balance outstanding is EUR 80.00."))
    assert debt_of(office, "Q-1")["references"] == ["HX-5521907"]

    text = "Imke Sandvoss\nOur ref: HX-5521907\n\nThe total balance outstanding is EUR 85.00."
    job = office.read(a_mail(text, From="post@elsewhere.example"))

    assert job["result"]["claims"][0]["inquiry_id"] == "Q-1"


def test_a_title_that_a_reply_mentions_counts_only_once_it_is_confirmed(office):
    office.ask(ONE)
    said = "We obtained judgment against your client on 3 March 2024."
    office.read(a_reply(ONE, f"The total balance outstanding is EUR 80.00.\n\n{said}"))
    [proposal] = debt_of(office, "Q-1")["proposals"]
    assert debt_of(office, "Q-1")["title"] == ""

    office.request("POST", f"/proposals/{proposal['id']}/confirm").raise_for_status()

    assert (debt_of(office, "Q-1")["title"], debt_of(office, "Q-1")["proposals"]) == (said, [])


def test_a_title_that_is_only_threatened_is_not_proposed(office):
    office.ask(ONE)
    office.read(a_reply(ONE, "The total balance outstanding is EUR 80.00.\n\nWe may apply for judgment."))

    assert debt_of(office, "Q-1")["proposals"] == []


def test_a_corrected_total_is_the_persons_and_has_none_of_the_creditors_parts(office):
    office.ask(ONE)
    office.read(a_reply(ONE, "Principal: EUR 70.00\nInterest: EUR 10.00\nTotal: EUR 80.00"))
    booked = debt_of(office, "Q-1")
    assert booked["principal"] == "70.00"

    office.post(f"/bookings/{booked['source']['booking_id']}/correct", {"total": "60.00", "why": "Misread"})

    debt = debt_of(office, "Q-1")
    assert (debt["total"], debt["principal"], debt["interest"]) == ("60.00", None, None)
    assert (debt["source"]["is_corrected"], debt["source"]["evidence"]) == (True, None)


def test_the_desk_makes_a_debt_from_a_letter(office):
    office.ask(ONE)
    text = "Imke Sandvoss\nOur ref: QC-99812\n\nThe total balance outstanding is EUR 55.00."
    office.read(a_mail(text, From="post@quill.example"))
    [review] = office.every("/reviews")
    new = {"client": IMKE, "creditor_name": "Quill Ltd", "creditor_reference": "QC-99812", "total": "55.00"}

    office.post(f"/reviews/{review['id']}/debt", new)

    assert {one["creditor_name"]: one["total"] for one in file(office)["debts"]} == {
        HALDEN: None,
        "Quill Ltd": "55.00",
    }
    assert office.request("POST", f"/reviews/{review['id']}/debt", json=new).status_code == 409
    assert len(file(office)["debts"]) == 2


class TestWithACallback:
    @pytest.fixture
    def more_settings(self, callback):
        return callback.settings

    def test_the_offices_own_keys_come_back(self, office, callback):
        own = {"ticket_id": "4711", "metadata": {"case": "K-9"}, "debt_id": "D7"}
        office.ask(ONE | own)

        office.read(a_balance(ONE, "EUR 80.00"))

        [(_, body)] = callback.calls
        assert {name: body["data"][name] for name in own} == own


def test_a_file_is_kept_from_the_command_line(office, processes):
    def run(*words):
        done = processes.call(*words)
        assert done.returncode == 0, done.stderr
        return done.stdout

    run("clients", "add", IMKE, "Imke Sandvoss", "--born", "1980-04-02")
    office.ask(ONE, TWO, an_offer(3, ONE), a_debt(4, TARN, creditor_reference=""))
    run("clients", "change", IMKE, "--name", "Imke Brandvold")
    run("creditors", "change", HALDEN, "--address", "2 Quay Street")
    run("debts", "describe", "Q-1", "--ground", "Gas", "--disputed")
    run("debts", "tell-apart", "Q-2", "Q-4")
    run("debts", "split", "Q-3")
    run("debts", "remove", "Q-3")

    debt = debt_of(office, "Q-1")
    assert (debt["ground"], debt["is_disputed"], debt["holder"]["address"]) == ("Gas", True, "2 Quay Street")
    assert (letters(office), file(office)["is_provisional"]) == ([["Q-1"], ["Q-2"], ["Q-4"]], False)
    assert "formerly Imke Sandvoss, born 1980-04-02" in run("clients", "show", IMKE)
    assert "2 Quay Street" in run("creditors", "list", "halden")
