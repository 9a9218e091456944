"""What happens to letters and plans when the file changes between drafting, sending and the answer."""

import pytest
import sqlalchemy as sa

from tests.support.casework import BRUNO, HALDEN, IMKE, TARN, a_debt, dump
from tests.support.letters import Case, a_bounce, text_of

YES = "We accept your offer."
UNMARKED = {"subject": "Your offer", "To": None, "In_Reply_To": None}
ON_PAPER = {"creditor_email": "", "address": "Postweg 4, 20095 Hamburg"}


def patch(office, path, **changes):
    return office.request("PATCH", path, json=changes).raise_for_status().json()


def addressed(drafts):
    return [(one["recipient"], one["to"]) for one in drafts]


@pytest.fixture
def two_debts(case):
    case.owes(HALDEN, "HE-730001", total="1000.00")
    case.owes(HALDEN, "HE-845112", total="3000.00")
    return [one["id"] for one in case.file["debts"]]


def test_a_sent_letter_does_not_fix_the_debts_id_agent_or_address(case, office, letterhead):
    office.post("/creditors", {"name": "Nord Inkasso GmbH", "email": "post@nord.example"})
    office.post("/creditors", {"name": "Süd Inkasso GmbH", "address": "Postweg 4, 20095 Hamburg"})
    added = case.owes(representative="Nord Inkasso GmbH")
    assert case.send()[0]["To"] == "post@nord.example"

    patch(office, f"/claims/{added}", representative="Süd Inkasso GmbH")
    assert addressed(case.draft("reminder")) == [("Süd Inkasso GmbH", None)]
    patch(office, f"/claims/{added}", representative="")
    assert addressed(case.draft("reminder")) == [(HALDEN, "accounts@halden.example")]
    assert case.debt()["inquiry_id"] == added


def test_an_address_that_was_corrected_in_a_draft_is_kept_for_the_next_letter(case, office):
    office.ask(a_debt(1))
    case.release([patch(office, f"/letters/{case.draft()[0]['id']}", to="right@halden.example")])
    office.work()

    assert addressed(case.draft("reminder")) == [(HALDEN, "right@halden.example")]


@pytest.mark.parametrize(
    "fix", [{"creditor_reference": "HE-730010"}, {"creditor_name": "Haldane Power Ltd"}, {"amount": "9.00"}]
)
def test_an_import_still_corrects_a_debt_that_has_been_written_about(case, office, fix):
    office.ask(row := a_debt(1, sent_at=None, amount="1000.00"))
    case.send()

    office.ask(row | fix)

    [debt] = case.file["debts"]
    assert fix.items() <= (debt | {"amount": debt["estimate"]}).items()


def test_letters_follow_a_client_whose_reference_an_import_corrects(office):
    office.ask(a_debt(1))
    office.post("/letters/send", {"ids": [one["id"] for one in office.post("/reminders/letters")["items"]]})

    office.ask(a_debt(1, client_reference="AZ-4010/26"))

    assert [one["client"] for path in ("/clients", "/letters") for one in office.get(path)["items"]] == [
        "AZ-4010/26"
    ] * 2
    assert len(office.get("/clients/AZ-4010/26")["debts"]) == 1


def test_a_name_in_another_order_is_the_clients(case, office):
    case.authorise()
    office.ask(a_debt(1, client_name="Sandvoss, Imke"))

    assert case.draft()[0]["has_authority"]


def test_a_private_lenders_namesake_gets_no_letter_of_theirs(case, office, smtp, letterhead):
    bruno = Case(office, smtp, BRUNO)
    bruno.owes("Hans Müller", "", creditor_email="uncle@mail.example")
    case.owes("Hans Müller", "", **ON_PAPER)

    elsewhere = {"creditor_name": "Hans Müller", "address": "Seeweg 9, 80331 München", "currency": "EUR"}
    assert office.request("POST", f"{bruno.path}/debts", json=elsewhere).status_code == 409
    assert [(one["to"], one["address"]) for one in case.draft()] == [(None, ON_PAPER["address"])]


def test_erasure_takes_the_address_that_came_with_a_private_lenders_debt(case, office, database_url):
    case.owes("Oma Sandvoss", "", **ON_PAPER)

    office.post(f"{case.path}/erasure", {"confirm": IMKE})

    assert "Postweg" not in dump(database_url)


def test_a_letter_about_two_debts_bounces_for_both(case, office, two_debts):
    office.read(a_bounce(case.send()[0]))

    assert [one["debt_ids"] for one in case.draft()] == [two_debts]


@pytest.mark.parametrize("how", ["refused", "bounced"])
def test_a_reminder_that_did_not_arrive_can_be_sent_anew(case, office, smtp, how):
    added = case.owes()
    case.send()
    if how == "refused":
        smtp.refused_addresses["accounts@halden.example"] = "550 5.1.1 User unknown in relay recipient table"
    for reminder in case.send("reminder"):
        office.read(a_bounce(reminder))

    patch(office, f"/claims/{added}", creditor_email="new@halden.example")

    assert [one["To"] for one in case.send("reminder")] == ["new@halden.example"]


@pytest.mark.parametrize("path", ["/jobs/{job_id}/cancel", "/letters/{id}/cancel"])
def test_a_cancelled_offer_is_not_sent_and_counts_as_none(case, office, smtp, path):
    case.owes(total="100.00")
    case.plan()
    [letter] = case.release(case.draft("settlement_offer"))

    office.post(path.format(**letter))
    office.work()

    assert (smtp.letters, case.letters[0]["state"], case.file["tally"]) == ([], "cancelled", None)
    assert len(case.send("settlement_offer")) == 1


def test_a_letter_that_still_waits_is_not_sent_once_its_debt_is_removed(case, office, smtp):
    case.owes()
    case.release(case.draft())

    office.request("DELETE", f"/debts/{case.debt()['id']}")
    office.work()

    assert (smtp.letters, case.letters[0]["state"]) == ([], "cancelled")


@pytest.mark.parametrize("first", ["retry", "release"])
def test_of_a_refused_letter_and_its_replacement_only_one_goes(case, office, smtp, first):
    case.owes()
    smtp.refused_addresses["accounts@halden.example"] = "550 5.1.1 No such user"
    case.send()
    anew = case.draft()
    smtp.refused_addresses.clear()
    steps = {
        "retry": lambda: office.post(f"/jobs/{case.letters[0]['job_id']}/retry"),
        "release": lambda: case.try_to_release(anew),
    }

    for step in (steps.pop(first), *steps.values()):
        step()
        office.work()

    assert len(smtp.letters) == 1


def test_drafting_never_leaves_a_debt_without_its_draft(case, office):
    case.owes(HALDEN, "HE-730001")
    edited = patch(office, f"/letters/{case.draft()[0]['id']}", text="Our own words.")
    case.owes(HALDEN, "HE-845112")
    case.owes(HALDEN, "HE-990033")

    _, later = case.draft()
    case.draft(debt_ids=later["debt_ids"][:1])

    assert [one["debt_ids"] for one in case.letters] == [edited["debt_ids"], later["debt_ids"]]


def test_a_colleagues_later_edit_is_not_released_unseen(case, office):
    case.owes()
    [seen] = case.draft()
    patch(office, f"/letters/{seen['id']}", text="Half a th")

    refused = office.request(
        "POST", "/letters/send", json={"ids": [seen["id"]], "seen_at": seen["drafted_at"]}
    )

    assert refused.status_code == 409


@pytest.mark.parametrize(
    "edit", [{"text": "\x01"}, {"text": "Dear {client_name}"}, {"to": "", "address": ",,,"}, {"to": "halden"}]
)
def test_an_edit_that_would_spoil_the_letter_is_refused(case, office, letterhead, edit):
    case.owes()

    assert office.request("PATCH", f"/letters/{case.draft()[0]['id']}", json=edit).is_client_error


def test_an_offer_that_was_never_posted_runs_no_clock_and_gives_way_to_the_next(case, office, letterhead, db):
    case.owes(total="1000.00", **ON_PAPER)
    case.plan()
    case.release(case.draft("settlement_offer"))
    with db.transaction() as tx:
        tx.execute(sa.text("UPDATE inquiries SET sent_at = sent_at - 30"))
    assert (case.progress, case.draft("reminder")) == (("offered", "await_answers"), [])

    case.plan(type="lump_sum", amount="600")
    case.release(case.draft("settlement_offer"))

    assert [one["state"] for one in case.letters] == ["cancelled", "to_print"]


@pytest.mark.parametrize(
    ("text", "answer"), [(YES, "accepted"), ("We accept your offer of EUR 2,500.00.", "countered")]
)
def test_an_answer_without_the_code_finds_the_offer_about_several_debts(case, two_debts, text, answer):
    case.send()
    case.plan()
    [offer] = case.send("settlement_offer")

    case.read(offer, f"Imke Sandvoss, account HE-730001\n\n{text}", **UNMARKED)

    assert [one["answer"] for one in case.file["debts"]] == [answer] * 2


def test_a_merge_does_not_lend_one_creditors_yes_to_another(case, office):
    case.owes(HALDEN, total="100.00")
    case.owes(TARN, "TB-556677", total="300.00")
    case.plan()
    case.read(case.send("settlement_offer")[0], YES)

    office.post(f"/debts/{case.debt(HALDEN)['id']}/merge", {"other": case.debt(TARN)["id"]})

    assert case.progress[0] == "offered"


def test_the_buyer_of_one_of_two_claims_gets_an_offer_of_its_own(case, office, two_debts):
    case.plan()
    case.read(case.send("settlement_offer")[0], YES)

    buyer = {"creditor_name": TARN, "creditor_email": "accounts@tarn.example"}
    office.post(f"/claims/{case.file['debts'][0]['inquiry_id']}/handover", buyer)

    [offer] = case.send("settlement_offer")
    assert (offer["To"], f"- {TARN}: " in text_of(offer)) == ("accounts@tarn.example", True)


@pytest.mark.parametrize("estimate", ["0.00", "-100.00"])
def test_an_estimate_of_nothing_or_less_is_no_figure(case, office, estimate):
    case.owes(total="100.00")
    case.plan()

    office.ask(a_debt(2, TARN, amount=estimate))

    assert TARN in case.file["plan"]["obstacle"]


@pytest.mark.parametrize(
    "more", [{"circumstances": "Lives with Bruno Käfernburg."}, {"starts_on": "2020-02-01"}]
)
def test_a_plan_names_no_other_client_and_starts_in_no_past(case, office, smtp, more):
    Case(office, smtp, BRUNO)
    case.owes(total="100.00")

    assert case.try_to_plan(type="lump_sum", amount="50", **more).is_client_error


def test_a_corrected_name_keeps_its_number_for_the_court(case, office):
    added = case.owes(total="100.00")
    case.owes(TARN, "TB-556677", total="5.00")
    office.request("GET", f"{case.path}/schedule")

    patch(office, f"/claims/{added}", creditor_name="Halden Energie Ltd")
    office.request("GET", f"{case.path}/schedule")

    assert case.debt("Halden Energie Ltd")["creditor_number"] == 1
