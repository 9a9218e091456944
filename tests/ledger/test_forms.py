"""Form letters are learned from two decisions, and unlearned by one correction."""

import pytest
import sqlalchemy as sa

from tests.support.office import a_mail, an_inquiry

CLIENTS = ["Imke Sandvoss", "Olaf Brandhorst", "Ute van Marx", "Pia Lindqvist", "Jan Oberholt"]
STREETS = ["7 Mill Road", "Flat 2, 14 Quay Court", "103 Fen Lane", "The Old Bakery", "9 Kiln Road"]
FORM = """{client}, {street}
Account HE-73000{number}

Position as held on our system on {number} March 2026:

Pos. 1   EUR {number}00.00
Pos. 4   EUR {number}7.31
Pos. 9   EUR {total}
Ceiling   EUR 2,{number}00.00

{more}
Produced for you by {clerk}
on behalf of the ledger team.
"""


def total_of(number):
    return f"{number}{number}7.31"


def form(number, more="", clerk="Petra Klein", total=None, **headers):
    fields = {
        "client": CLIENTS[number - 1],
        "street": STREETS[number - 1],
        "total": total or total_of(number),
    }
    return a_mail(FORM.format(number=number, more=more, clerk=clerk, **fields), **headers)


@pytest.fixture
def more_settings():
    return {"booking_confidence": 0.98}  # More than the trained reader has of so obscure a form.


def decide(office, job, number, total=None):
    [review] = [one for one in office.every("/reviews") if one["job_id"] == job["id"]]
    claims = [{"inquiry_id": f"Q-{number}", "total": total or total_of(number)}]
    decision = {"decision": "book", "kind": "claim_statement", "claims": claims}
    return office.post(f"/reviews/{review['id']}/resolve", decision)


@pytest.fixture
def asked(office):
    office.ask(*(an_inquiry(number, client_name=name) for number, name in enumerate(CLIENTS, 1)))


@pytest.fixture
def taught(office, asked):
    return [decide(office, office.read(form(number)), number) for number in (1, 2)]


def test_the_third_letter_books_itself_for_another_client_and_clerk(office, taught):
    reading = office.read(form(3, clerk="Tom Weller"))["result"]

    assert (reading["decision"], reading["read_by"]) == ("book", "layout")
    assert office.balances()["Q-3"] == ("337.31", 1)
    [listed] = office.every("/layouts")
    assert (listed["sender"], listed["used"]) == ("halden-energy.example", 1)
    assert listed["review_id"] in [one["id"] for one in taught]


def test_decisions_that_take_the_total_from_different_places_teach_nothing(office, asked):
    decide(office, office.read(form(1)), 1)
    decide(office, office.read(form(2)), 2, "200.00")

    assert office.every("/layouts") == []


def test_two_letters_about_one_client_teach_nothing(office, asked):
    decide(office, office.read(form(1)), 1)
    decide(office, office.read(form(1)), 1)

    assert office.every("/layouts") == []


def test_a_form_is_its_senders_own(office, taught):
    assert office.read(form(3, From="post@stranger.example"))["result"]["decision"] == "review"


@pytest.mark.parametrize("more", ["This covers only our fees.", "ESTIMATE ONLY", "Provisional"])
def test_words_that_the_form_did_not_have_send_it_to_a_person(office, taught, more):
    reading = office.read(form(3, more))["result"]

    assert (reading["doubts"], reading["claims"][0]["total"]) == (["form_changed"], "337.31")


def test_a_further_sentence_is_learned_from_two_more_decisions(office, taught):
    notice = "We are closed over the holidays."
    for number in (3, 4):
        decide(office, office.read(form(number, notice)), number)

    assert [office.read(form(5, more))["result"]["decision"] for more in (notice, "")] == ["book", "book"]
    assert len(office.every("/layouts")) == 1


def test_the_sum_that_held_in_the_examples_is_checked(office, taught):
    assert office.read(form(3, total="373.31"))["result"]["doubts"] == ["parts_do_not_add_up"]


def test_the_matcher_still_decides_whose_letter_it_is(office, taught):
    stranger = form(3).replace(b"Ute van Marx", b"Kai Fremd").replace(b"HE-730003", b"HE-990003")

    assert office.read(stranger)["result"]["decision"] == "review"


@pytest.mark.parametrize("how", ["desk", "file", "undo", "remove"])
def test_all_that_a_wrong_form_booked_goes_to_a_person(office, taught, how):
    third, fourth = (office.read(form(number)) for number in (3, 4))

    if how == "desk":
        office.post(f"/replies/{third['id']}/review")
        decide(office, third, 3, "300.00")
    elif how == "file":
        [booking] = office.get("/claims/Q-3/bookings")
        office.post(f"/bookings/{booking['id']}/correct", {"total": "300.00", "why": "misread"})
    elif how == "undo":
        office.post(f"/reviews/{taught[0]['id']}/undo")
    else:
        office.request("DELETE", f"/layouts/{office.every('/layouts')[0]['id']}").raise_for_status()

    waiting = {one["job_id"]: one["reading"]["doubts"] for one in office.every("/reviews")}
    assert waiting[fourth["id"]] == ["unlearned"]
    assert (third["id"] in waiting) == (how in ("undo", "remove"))
    assert office.balances()["Q-4"] == ("447.31", 1)
    assert office.read(form(5))["result"]["decision"] == "review"


def test_a_form_holds_no_word_and_outlives_the_clients_who_taught_it(office, taught, db):
    for client in ("AZ-4001/26", "AZ-4002/26"):
        office.post(f"/clients/{client.replace('/', '%2F')}/erasure", {"confirm": client})

    with db.statements() as connection:
        stored = connection.scalar(sa.text("SELECT form FROM layouts"))
        assert connection.scalar(sa.text("SELECT count(*) FROM layout_examples")) == 0
    assert all(isinstance(one, int) for name in ("words", "pairs", "total") for one in stored[name])
    assert office.every("/layouts")[0]["review_id"] is None
    assert office.read(form(3))["result"]["decision"] == "book"


@pytest.mark.parametrize("more_settings", [{"booking_confidence": 0}])
def test_one_correction_sends_the_next_such_letter_to_a_person_and_two_teach_the_form(office, asked):
    misread = office.read(form(1))
    office.post(f"/replies/{misread['id']}/review")
    decide(office, misread, 1, "100.00")

    second = office.read(form(2))
    decide(office, second, 2, "200.00")
    office.read(form(3))

    assert (second["result"]["doubts"], second["result"]["claims"][0]["total"]) == (
        ["form_corrected"],
        "200.00",
    )
    assert office.balances()["Q-3"] == ("300.00", 1)


def test_letters_that_already_wait_are_booked_once_their_form_is_learned(office, asked):
    first, second, _ = (office.read(form(number)) for number in (1, 2, 3))

    decide(office, first, 1)
    decide(office, second, 2)
    office.work()

    assert (office.balances()["Q-3"], office.every("/reviews")) == (("337.31", 1), [])


@pytest.mark.parametrize("more_settings", [{"booking_confidence": 0.6}])
def test_a_faint_reason_to_stop_counts_where_a_clerk_has_added_it_to_the_usual_letter(office, asked):
    usual = (
        "Thank you for writing to us on behalf of your client. We have updated our records and placed a note "
        "on the file. Our lines are open from Monday to Friday, and we welcome any proposal."
    )
    added = "Charges for previous years remain on our old billing system."

    def doubts(number, more="", sender="accounts"):
        text = f"Account HE-73000{number}\n\nThe total balance outstanding is EUR 80.00.\n\n{usual} {more}"
        return office.read(a_mail(text, CLIENTS[number - 1], From=f"{sender}@halden-energy.example"))[
            "result"
        ]["doubts"]

    assert doubts(1, added, sender="branch") == []
    assert (doubts(2), doubts(3), doubts(4, added)) == ([], [], ["form_changed"])
