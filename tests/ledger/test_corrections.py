"""A reply after a person has had a hand in it: Correct, Undo, Read again, and what the search then knows."""

import pytest
import sqlalchemy as sa

from tests.support.office import a_mail, a_statement, an_inquiry, statement_text


@pytest.fixture(autouse=True)
def inquiries(office):
    office.ask(an_inquiry(), an_inquiry(2, client_name="Olaf Brandhorst"))


@pytest.fixture
def booked(office):
    return office.read(a_statement("100.00"))["id"]


def read_again(office, job_id):
    office.post(f"/jobs/{job_id}/retry")
    office.work()


def change_in_the_file(office, action, **entry):
    latest = max(one["id"] for one in office.get("/claims/Q-1/bookings"))
    office.post(f"/bookings/{latest}/{action}", entry | {"why": "by phone"})


def decide(office, review, inquiry_id, total):
    claims = [{"inquiry_id": inquiry_id, "total": total}]
    return office.post(f"/reviews/{review['id']}/resolve", {"decision": "book", "claims": claims})


def found(office, **asked):
    return [
        (reply["outcome"], *((one["client_name"], one["total"], one["is_booked"]) for one in reply["about"]))
        for reply in office.every("/replies", **asked)
    ]


def test_an_undo_that_names_its_decision_spares_any_other(office, booked):
    review = office.post(f"/replies/{booked}/review")
    undo = f"/reviews/{review['id']}/undo"
    postponed = {"postponed_until": office.post(f"/reviews/{review['id']}/postpone")["postponed_until"]}
    first = {"resolved_at": decide(office, review, "Q-1", "80.00")["resolved_at"]}
    assert office.request("POST", undo, json=postponed).status_code == 409
    office.post(undo, first)
    decide(office, review, "Q-1", "70.00")

    assert office.request("POST", undo, json=first).status_code == 409
    assert office.balances()["Q-1"][0] == "70.00"

    office.post(undo)
    assert office.balances()["Q-1"][0] == "100.00"


def test_correct_proposes_the_figure_that_stands_also_after_another_reading(office, booked):
    change_in_the_file(office, "correct", total="90.00")
    review = office.post(f"/replies/{booked}/review")
    read_again(office, booked)

    assert office.every("/reviews") == [review]
    office.post(f"/reviews/{review['id']}/resolve", {"decision": "book"})
    assert office.balances()["Q-1"][0] == "90.00"


def test_correct_does_not_propose_what_was_withdrawn(office, booked):
    change_in_the_file(office, "undo")

    assert office.post(f"/replies/{booked}/review")["reading"]["claims"] == []


@pytest.mark.parametrize(
    ("mail", "outcome"),
    [
        (a_statement(), "booked"),
        (a_mail("I am out of the office.", "Automatic reply", Auto_Submitted="auto-replied"), "ignored"),
    ],
    ids=["booked", "ignored"],
)
def test_a_check_outlasts_another_reading_until_it_is_cancelled(office, mail, outcome):
    job_id, before = office.read(mail)["id"], office.balances()
    review = office.post(f"/replies/{job_id}/review")

    read_again(office, job_id)
    assert (office.every("/reviews"), found(office)[0][0]) == ([review], "waiting")

    office.request("DELETE", f"/replies/{job_id}/review").raise_for_status()
    assert (office.every("/reviews"), found(office)[0][0], office.balances()) == ([], outcome, before)


def test_only_a_check_that_is_undecided_and_was_asked_for_can_be_cancelled(office, booked):
    decide(office, office.post(f"/replies/{booked}/review"), "Q-1", "80.00")
    unsure = office.read(a_statement(more="The balance is EUR 5.00."))["id"]

    for job_id in (booked, unsure):
        assert office.request("DELETE", f"/replies/{job_id}/review").status_code == 409


def test_the_search_finds_a_reply_by_the_client_and_figure_that_a_person_gave_it(office):
    job_id = office.read(a_mail("Our ref 55120. The total balance is EUR 410.00.", From="a@harrow.example"))[
        "id"
    ]
    [review] = office.every("/reviews")
    decide(office, review, "Q-2", "1388.20")
    his = [("decided", ("Olaf Brandhorst", "1388.20", True))]

    for typed in ("brandhorst", "1.388,20", "Q-2", "harrow brandh*", "AZ-4002/26"):
        assert found(office, q=typed) == his
    read_again(office, job_id)
    assert found(office, q="brandhorst") == his

    office.post(f"/reviews/{review['id']}/undo")
    assert (found(office, q="brandhorst"), found(office, q="55120")) == ([], [("waiting",)])


def test_the_search_follows_a_correction_and_a_withdrawal_in_the_file(office, booked):
    assert found(office, q="AZ-4001/26") == [("booked", ("Imke Sandvoss", "100.00", True))]

    change_in_the_file(office, "correct", total="93.17")
    assert found(office, q="93,17") == [("decided", ("Imke Sandvoss", "93.17", True))]

    change_in_the_file(office, "correct", kind="no_claim")
    read_again(office, booked)
    assert found(office, kind="no_claim", outcome="decided") == [("decided", ("Imke Sandvoss", "0.00", True))]
    assert found(office, q="93,17") == []

    for _ in range(3):
        change_in_the_file(office, "undo")
    assert found(office) == [("decided",)]


@pytest.mark.parametrize("more_settings", [{"spot_check_share": 1}])
def test_a_confirmed_spot_check_stays_booked_when_it_is_read_again(office, booked):
    [check] = office.every("/reviews", status="spot_check")
    office.post(f"/reviews/{check['id']}/resolve", {"decision": "book"})

    read_again(office, booked)

    assert found(office)[0][0] == "booked"


def test_a_corrected_reply_that_is_read_again_opens_the_deadline_that_was_missed(office, db):
    job_id = office.read(a_mail("Notice of Enforcement\n\n" + statement_text("100.00")))["id"]
    decide(office, office.every("/reviews")[0], "Q-1", "100.00")
    with db.transaction() as tx:  # as a version that knew no deadlines has booked it
        tx.execute(
            sa.text("DELETE FROM tasks; DELETE FROM reviews; SET LOCAL session_replication_role = replica")
        )
        tx.execute(sa.text("UPDATE bookings SET booked_by = NULL"))
    change_in_the_file(office, "correct", total="90.00")

    read_again(office, job_id)

    assert [task["urgent"] for task in office.every("/tasks")] == ["enforcement"]
    assert office.balances()["Q-1"][0] == "90.00"


def test_a_refusal_says_which_of_several_accounts_it_means(office):
    office.read(a_mail("Please ring us."))
    claims = [{"inquiry_id": "Q-1", "total": "1"}, {"inquiry_id": "Q-2", "total": "2", "iban": "DE00 1234"}]
    decision = {"decision": "book", "kind": "claim_statement", "claims": claims}

    refused = office.request("POST", f"/reviews/{office.every('/reviews')[0]['id']}/resolve", json=decision)

    assert refused.json()["detail"].startswith("claims.1.iban: ")
