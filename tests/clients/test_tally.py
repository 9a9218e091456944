from datetime import UTC, datetime, timedelta

from tests.support.casework import HALDEN, IMKE, ORVIK, TARN, a_debt, a_reply, an_offer


def offered(number, creditor, amount, **changes):
    return a_debt(number, creditor, amount=amount, letter="settlement_offer", **changes)


def answer(office, **answers):
    for inquiry, said in answers.items():
        entry = {"kind": f"settlement_{said}", "why": "Rang"}
        office.post(f"/claims/{inquiry.replace('_', '-')}/bookings", entry)


def tally(office):
    return office.get(f"/clients/{IMKE}")["tally"]


def votes(office):
    return {vote["creditor_name"]: vote["answer"] for vote in tally(office)["creditors"]}


def test_one_refused_claim_makes_its_creditor_a_refusal(office):
    office.ask(offered(1, HALDEN, "100.00"), offered(2, "Halden Energy", "50.00"), offered(3, TARN, "400.00"))

    answer(office, Q_1="accepted", Q_2="declined", Q_3="accepted")

    counted = tally(office)
    assert counted["counts"]["declined"] == {"heads": 1, "sums": {"EUR": "150.00"}}
    assert counted["whole"] == {"heads": 2, "sums": {"EUR": "550.00"}}
    assert (counted["majority_by_heads"], counted["majority_by_sums"]) == (False, True)  # half is not more


def test_an_agency_speaks_for_each_of_its_creditors(office):
    agency = {"creditor_email": "post@quill.example", "representative": "Quill Collections"}
    first, second = offered(1, HALDEN, "10.00") | agency, offered(2, TARN, "20.00") | agency
    office.ask(first, second)

    office.receive(a_reply(first, "We accept your offer in full and final settlement."))
    office.receive(a_reply(second, "We accept your offer in full and final settlement."))
    office.work()

    assert (tally(office)["counts"]["accepted"]["heads"], tally(office)["is_agreed"]) == (2, True)


def test_silence_is_no_consent_whatever_the_majority(office):
    office.ask(offered(1, HALDEN, "100.00"), offered(2, TARN, "100.00"), a_debt(3, ORVIK, amount="1.00"))
    answer(office, Q_1="accepted", Q_2="accepted")

    counted = tally(office)
    assert (counted["is_agreed"], counted["majority_by_heads"], counted["majority_by_sums"]) == (
        False,
        True,
        True,
    )
    assert [(one["answer"], one["is_offered"]) for one in counted["creditors"]][1] == ("silent", False)

    office.post("/claims/Q-3/bookings", {"kind": "no_claim", "why": "Written off"})
    assert tally(office)["is_agreed"]


def test_a_counter_offer_counts_until_a_later_answer(office):
    offer = offered(1, HALDEN, "750.00")
    office.ask(offer)

    office.read(a_reply(offer, "We cannot accept your offer, but we would accept EUR 600.00 instead."))
    assert votes(office) == {HALDEN: "countered"}

    answer(office, Q_1="accepted")
    assert votes(office) == {HALDEN: "accepted"}


def test_a_new_offer_starts_from_silence(office):
    first = offered(1, HALDEN, "750.00")
    office.ask(first)
    answer(office, Q_1="declined")

    office.ask(an_offer(2, first, sent_at=str(datetime.now(UTC).date() - timedelta(days=1))))

    assert votes(office) == {HALDEN: "silent"}


def test_an_offer_that_names_no_account_covers_all_of_its_creditors(office):
    office.ask(
        a_debt(1, amount="5.00"), a_debt(2, amount="6.00"), offered(3, HALDEN, "11.00", creditor_reference="")
    )

    answer(office, Q_3="accepted")

    assert (tally(office)["is_agreed"], tally(office)["whole"]["sums"]) == (True, {"EUR": "11.00"})


def test_no_forecast_by_sums_rests_on_a_rate_of_exchange_or_a_missing_figure(office):
    office.ask(offered(1, HALDEN, "100.00"), offered(2, TARN, "90.00", currency="GBP"))
    answer(office, Q_1="accepted")
    assert tally(office)["majority_by_sums"] is None

    answer(office, Q_2="accepted")
    assert tally(office)["majority_by_sums"] is True

    office.ask(offered(3, ORVIK, None))
    assert tally(office)["majority_by_sums"] is None


def test_an_old_letter_that_is_uploaded_late_does_not_undo_a_newer_answer(office):
    offer = offered(1, HALDEN, "750.00")
    office.ask(offer)
    office.read(a_reply(offer, "We must decline your offer.", Date="20 Mar 2026 09:00 +0000"))
    assert votes(office) == {HALDEN: "declined"}

    office.receive(a_reply(offer, "We accept your offer in full and final settlement."))
    office.read(a_reply(offer, "We cannot accept your offer, but we would accept EUR 600.00 instead."))

    assert votes(office) == {HALDEN: "declined"}


def test_a_creditor_cannot_accept_for_the_buyer_of_one_of_its_claims(office):
    office.ask(a_debt(1), a_debt(2), offered(3, HALDEN, "11.00", creditor_reference=""))
    office.post("/claims/Q-1/handover", {"creditor_name": "Brack Capital"})

    answer(office, Q_3="accepted")

    assert votes(office) == {"Brack Capital": "silent", HALDEN: "accepted"}
