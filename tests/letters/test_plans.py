from datetime import timedelta
from decimal import Decimal

import pytest
import sqlalchemy as sa
from hypothesis import given, settings
from hypothesis import strategies as st

from app.clients.plans.shares import divide
from tests.support.casework import HALDEN, ORVIK, TARN, a_debt, a_reply, an_offer
from tests.support.letters import text_of

YES, NO = "We accept your offer.", "We decline the offer."
AMOUNTS = st.decimals("0.01", "999999999.99", places=2)


@pytest.fixture
def owing(case):
    case.owes(HALDEN, total="1000.00")
    case.owes(ORVIK, "OM-448811", estimate="1000.00")
    case.owes(TARN, "TB-556677", total="1000.00")
    return case


def answers(case):
    return [one["answer"] for one in case.file["tally"]["creditors"]]


@settings(derandomize=True, max_examples=200)
@given(AMOUNTS, st.lists(AMOUNTS, min_size=1, max_size=40))
def test_the_cents_add_up_and_no_part_is_a_cent_off(whole, weights):
    parts = divide(whole, weights)

    assert sum(parts) == whole
    assert all(
        abs(part - whole * one / sum(weights)) < Decimal("0.01")
        for part, one in zip(parts, weights, strict=True)
    )


@pytest.mark.parametrize(
    ("terms", "amounts", "totals", "quota"),
    [
        (
            {"type": "lump_sum", "amount": "1000"},
            ["333.34", "333.33", "333.33"],
            ["333.34", "333.33", "333.33"],
            "33.33",
        ),
        (
            {"type": "monthly", "amount": "50", "months": 36},
            ["16.67", "16.67", "16.66"],
            ["600.12", "600.12", "599.76"],
            "60.00",
        ),
        ({"type": "flexible", "months": 36}, [None] * 3, [None] * 3, None),
    ],
)
def test_each_type_of_plan_has_its_shares_and_its_offer(owing, terms, amounts, totals, quota):
    plan = owing.plan(**terms)

    assert [one["percent"] for one in plan["shares"]] == ["33.34", "33.33", "33.33"]
    assert [[one[name] for one in plan["shares"]] for name in ("amount", "total")] == [amounts, totals]
    assert ([one["is_estimate"] for one in plan["shares"]], plan["quota"]) == ([False, True, False], quota)
    offer = owing.draft("settlement_offer")[0]["text"]
    assert offer.count("lient offers you") == 1
    assert f"{ORVIK}: 1,000.00 EUR (estimated)" in offer
    assert (f"{totals[0]} EUR, which is" if quota else "33.34% of whatever income") in offer


@pytest.mark.parametrize(
    "terms",
    [
        {"type": "lump_sum"},
        {"type": "lump_sum", "amount": "0"},
        {"type": "lump_sum", "amount": "10.001"},
        {"type": "monthly", "amount": "50"},
        {"type": "flexible", "amount": "50", "months": 36},
    ],
)
def test_terms_that_do_not_fit_their_type_are_refused(owing, terms):
    assert owing.try_to_plan(**terms).status_code == 422


def test_a_debt_with_no_figure_must_be_settled_first(case, office):
    inquiry_id = case.owes()
    assert f"has no figure. Enter a total or an estimate for: {HALDEN}" in case.try_to_plan().text

    office.request("PATCH", f"/claims/{inquiry_id}", json={"estimate": "700"})

    assert case.plan()["total_debt"] == "700.00"


def test_a_possible_duplicate_must_be_settled_first_also_one_that_turns_up_later(case, office):
    case.owes(total="900.00")
    case.plan()
    drafts = case.draft("settlement_offer")

    case.owes(reference="", total="900.00")

    assert [
        one.status_code
        for one in (case.try_to_plan(), case.try_to_draft("settlement_offer"), case.try_to_release(drafts))
    ] == [409] * 3
    assert "possible duplicate" in case.file["plan"]["obstacle"]


def test_currencies_are_never_mixed(case):
    case.owes(HALDEN, total="900.00")
    case.owes(TARN, "TB-556677", total="900.00", currency="GBP")
    assert "EUR and GBP" in case.try_to_plan().text

    plan = case.plan(type="lump_sum", amount="100", currency="gbp")

    assert ([one["creditor_name"] for one in plan["shares"]], plan["left_out"]) == (
        [TARN],
        [case.debt(HALDEN)["id"]],
    )


def test_the_figures_follow_the_debts_until_the_offers_go_out_and_are_frozen_then(owing, office):
    def state(total):
        office.post(f"/claims/{owing.debt(ORVIK)['inquiry_id']}/bookings", {"total": total, "why": "a call"})

    owing.plan()
    stale = owing.draft("settlement_offer")
    state("2000.00")
    assert (owing.file["plan"]["total_debt"], owing.try_to_release(stale).status_code) == ("4000.00", 409)

    owing.send("settlement_offer")
    assert owing.plan()["version"] == 1
    state("3000.00")

    plan = owing.file["plan"]
    assert (plan["total_debt"], plan["is_outdated"], owing.draft("settlement_offer")) == ("4000.00", True, [])
    assert (owing.plan()["version"], [one["total_debt"] for one in owing.file["earlier_plans"]]) == (
        2,
        ["4000.00"],
    )


def test_the_tally_and_the_courts_forecast_follow_the_answers(owing):
    owing.plan()
    assert owing.progress == ("new", "send_requests")
    halden, orvik, tarn = owing.send("settlement_offer")

    owing.read(halden, YES)
    tally = owing.file["tally"]
    assert (tally["majority_by_heads"], tally["in_court"]["is_unopposed"]) == (False, True)
    assert owing.progress == ("offered", "await_answers")

    owing.read(tarn, NO)
    court = owing.file["tally"]["in_court"]
    assert (court["consenting"]["heads"], court["is_unopposed"], court["majority_by_sums"]) == (
        2,
        False,
        True,
    )
    assert owing.progress == ("failed", "go_to_court")

    owing.read(tarn, "We have reconsidered. We accept your offer.")
    owing.read(orvik, YES)
    assert owing.progress == ("agreed", "pay")


def test_once_the_time_to_answer_is_up_the_attempt_has_failed(owing, db):
    owing.plan()
    owing.send("settlement_offer")

    with db.transaction() as tx:
        tx.execute(sa.text("UPDATE inquiries SET sent_at = sent_at - :age"), {"age": timedelta(days=30)})

    assert owing.progress == ("failed", "remind_or_go_to_court")


@pytest.mark.parametrize(
    ("text", "answer", "decision"),
    [
        ("We accept your offer of EUR 16.67 a month for 36 months.", "accepted", "book"),
        (
            "We accept your offer of EUR 600.12 in settlement of our claim of EUR 1,012.30.",
            "accepted",
            "book",
        ),
        ("We accept your offer of EUR 750.00.", "countered", "review"),
        ("We accept your offer of EUR 25.00 a month.", "countered", "review"),
        ("We accept your offer of EUR 16.67 a month for 60 months.", "countered", "review"),
        ("We accept your offer of EUR 16.67 a month. It will run for five years.", "countered", "review"),
        ("We accept your offer, and have set up 36 x 20,- from May.", "countered", "review"),
        (
            "We accept your offer.\n\nKind regards\nHalden\n\nRefer a friend and get EUR 25.00!",
            "accepted",
            "book",
        ),
        (
            "We accept your offer.\n\nDiscount applied: EUR 600.12\nAmount to pay: EUR 399.88",
            "countered",
            "review",
        ),
        ("We accept your offer of 75%.", "countered", "review"),
        ("We accept your offer of EUR 50.00 a month.", "countered", "review"),  # what all get together
    ],
)
def test_an_acceptance_is_compared_with_what_was_offered(owing, text, answer, decision):
    owing.plan(type="monthly", amount="50", months=36)
    halden, *_ = owing.send("settlement_offer")

    reading = owing.read(halden, text)

    assert (reading["decision"], answers(owing)[0]) == (decision, answer)


def test_one_yes_answers_for_all_of_a_creditors_debts(case):
    case.owes(HALDEN, "HE-730001", total="100.00")
    case.owes(HALDEN, "HE-845112", total="300.00")
    case.send()
    case.plan(type="lump_sum", amount="100")
    [offer] = case.send("settlement_offer")

    case.read(offer, "Imke Sandvoss, accounts HE-730001 and HE-845112\n\nWe accept your offer of EUR 100.00.")

    assert (answers(case), sorted(one["offered"]["amount"] for one in case.file["debts"])) == (
        ["accepted"],
        ["25.00", "75.00"],
    )


def test_a_yes_to_an_earlier_version_does_not_count_for_the_next(owing):
    owing.plan()
    halden, orvik, _ = owing.send("settlement_offer")
    owing.read(halden, YES)
    owing.plan(type="lump_sum", amount="600")
    assert answers(owing) == ["accepted", "silent", "silent"]

    *_, tarn = owing.send("settlement_offer")
    assert owing.read(orvik, YES)["doubts"] == ["earlier_version"]
    owing.read(tarn, YES)

    assert "takes the place of the plan of" in text_of(tarn)
    assert answers(owing) == ["silent", "silent", "accepted"]
    assert HALDEN in [one["creditor_name"] for one in owing.draft("reminder")]


def test_an_old_yes_with_no_code_is_not_taken_for_the_new_offer(owing):
    owing.plan()
    halden, *_ = owing.send("settlement_offer")
    unmarked = {
        "subject": "Your offer",
        "To": None,
        "In_Reply_To": None,
        "Date": "Tue, 10 Mar 2026 09:00:00 +0100",
    }

    reading = owing.read(halden, f"Imke Sandvoss, account HE-730001\n\n{YES}", **unmarked)

    assert reading["doubts"] == ["older_than_the_offer"]


def test_after_a_reminder_an_answer_to_either_letter_counts(owing):
    owing.plan()
    halden, *_ = owing.send("settlement_offer")
    _, orvik, tarn = owing.send("reminder")

    owing.read(halden, YES)
    owing.read(orvik, YES)
    owing.read(tarn, "We accept your offer of EUR 800.00.")

    assert answers(owing) == ["accepted", "accepted", "countered"]


def test_a_reminder_of_an_offer_that_was_written_elsewhere_is_no_new_offer(case, office):
    offer = an_offer(2, a_debt(1))
    office.ask(a_debt(1), offer)
    [reminder] = case.send("reminder")

    office.read(a_reply(offer, YES))

    assert "our offer of 1 March 2026" in text_of(reminder)
    assert answers(case) == ["accepted"]


def test_a_no_before_a_colon_does_not_turn_a_yes_into_a_refusal(owing):
    owing.plan()
    halden, *_ = owing.send("settlement_offer")

    owing.read(halden, "The fee makes no difference to our answer: we accept the payment of EUR 166.67.")

    assert answers(owing)[0] != "declined"
