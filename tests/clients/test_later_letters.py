"""A file over time: reminders, offers and new lists arrive after figures have been booked."""

import pytest

from tests.support.casework import BRUNO, HALDEN, IMKE, TARN, a_balance, a_debt, a_reply, an_offer

REQUEST = a_debt(1)
REMINDER = an_offer(2, REQUEST, letter="claim_request", sent_at="2026-02-20")
BLANKET_OFFER = an_offer(3, REQUEST, creditor_reference="")
APRIL = "Fri, 10 Apr 2026 09:00:00 +0100"


def debts(office, field):
    return [debt[field] for debt in office.get(f"/clients/{IMKE}")["debts"]]


def enter(office, inquiry_id, **figures):
    return office.post(f"/claims/{inquiry_id}/bookings", figures | {"why": "By phone"})


def name_a_representative(office):
    office.request("PATCH", "/claims/Q-1", json={"representative": "Quill"}).raise_for_status()


@pytest.mark.parametrize("references", [{}, {"client_reference": ""}])
def test_a_list_that_reuses_an_id_takes_over_no_booking(office, references):
    office.ask(REQUEST | references, a_debt(2, **references))
    enter(office, "Q-1", total="900.00")

    report = office.post("/inquiries", [a_debt(n, TARN, BRUNO, **references) for n in (2, 1)])

    assert (report["updated"], [refusal["row"] for refusal in report["refused"]]) == (1, [2])
    assert [one["client_name"][:4] for one in office.every("/inquiries")] == ["Imke", "Brun"]


def test_the_file_follows_a_client_who_gets_a_reference(office):
    office.ask(REQUEST | {"client_reference": ""})
    (before,) = office.every("/clients")
    office.post(f"/clients/{before['client']}/debts", {"creditor_name": TARN, "total": "500.00"})
    office.request("PUT", f"/clients/{before['client']}/hold", json={"why": "Court"}).raise_for_status()

    office.ask(REQUEST)

    assert [(one["client"], one["is_held"]) for one in office.every("/clients")] == [(IMKE, True)]
    assert debts(office, "total") == [None, "500.00"]
    assert before["client"] not in {entry["object_id"] for entry in office.every("/audit")}


def test_a_new_iban_goes_to_a_person_also_in_the_answer_to_a_reminder(office):
    pay_to = "The total balance outstanding is EUR 900.00.\nIBAN: {}".format
    office.ask(REQUEST, a_debt(4, TARN))
    office.read(a_reply(REQUEST, pay_to("DE89 3704 0044 0532 0130 00")))
    office.ask(REMINDER)

    jobs = [
        office.read(a_reply(one, pay_to("GB29 NWBK 6016 1331 9268 19")))
        for one in (REMINDER, a_debt(4, TARN))
    ]

    assert [job["result"]["doubts"] for job in jobs] == [["changed_iban"], []]


def test_the_former_holder_clears_no_debt_by_answering_a_later_letter(office):
    office.ask(REQUEST, a_debt(4))
    enter(office, "Q-1", total="900.00")
    office.post("/claims/Q-1/handover", {"creditor_name": "Quill", "creditor_reference": "QU-551234"})
    office.ask(REMINDER)

    jobs = [office.read(a_balance(one, "EUR 0.00", Date=APRIL)) for one in (REMINDER, a_debt(4))]

    assert [job["result"]["doubts"] for job in jobs] == [["former_holder"], []]


def test_letters_that_a_person_has_tied_are_one_debt_to_an_offer(office):
    office.ask(REQUEST, REMINDER)
    name_a_representative(office)
    office.ask(BLANKET_OFFER)

    enter(office, "Q-3", total="960.00")

    assert (debts(office, "total"), debts(office, "shared_offers")) == (["960.00"], [[]])


def test_an_acceptance_covers_no_debt_that_came_to_light_after_the_offer(office):
    office.ask(REQUEST, BLANKET_OFFER)
    enter(office, "Q-3", kind="settlement_accepted")

    office.post(
        f"/clients/{IMKE}/debts", {"creditor_name": HALDEN, "creditor_reference": "HE-9911", "total": "50"}
    )

    assert sorted(debts(office, "answer")) == ["accepted", "silent"]
    assert not office.get(f"/clients/{IMKE}")["tally"]["is_agreed"]


def test_an_answered_debt_with_a_new_representative_needs_no_reminder(office):
    office.ask(REQUEST, REMINDER, an_offer(3, REQUEST, letter="claim_request"))
    enter(office, "Q-3", total="960.00")

    name_a_representative(office)

    assert office.every("/reminders") == []


def test_a_counter_offer_that_a_person_books_as_a_yes_is_one(office):
    offer = an_offer(2, REQUEST)
    office.ask(offer)
    office.read(a_reply(offer, "We cannot accept your offer, but we would accept EUR 80.00 in settlement."))
    office.post(f"/tasks/{office.every('/tasks')[0]['id']}/close")
    assert debts(office, "answer") == ["countered"]

    (review,) = office.every("/reviews")
    office.post(f"/reviews/{review['id']}/resolve", {"decision": "book", "kind": "settlement_accepted"})

    assert debts(office, "answer") == ["accepted"]


def test_undoing_a_restored_booking_does_not_bring_the_undone_decision_back(office):
    office.ask(REQUEST)
    review = office.post(f"/replies/{office.read(a_balance(REQUEST, 'EUR 900.00'))['id']}/review")
    decision = {"decision": "book", "claims": [{"inquiry_id": "Q-1", "total": "9.00"}]}
    office.post(f"/reviews/{review['id']}/resolve", decision)
    office.post(f"/reviews/{review['id']}/undo")

    office.post(f"/bookings/{debts(office, 'source')[0]['booking_id']}/undo")

    assert debts(office, "total") == [None]


def test_a_corrected_entry_does_not_overtake_a_later_one_of_the_same_day(office):
    office.ask(REQUEST)
    first, _ = (enter(office, "Q-1", total=total) for total in ("100.00", "200.00"))

    office.post(f"/bookings/{first['id']}/correct", {"costs": "5.00", "why": "Left out"})

    assert debts(office, "total") == ["200.00"]
