"""The list of plans whose time is up agrees with what each file says of itself."""

from datetime import date, timedelta

import pytest
import sqlalchemy as sa

from app.clients.plans import lapsed
from tests.support.casework import HALDEN, IMKE, TARN, a_debt, a_reply, an_offer
from tests.support.urgent import day

YES, NO, MORE = "We accept your offer.", "We decline the offer.", "We accept your offer of EUR 750.00."


@pytest.fixture
def offers(case):
    case.owes(HALDEN, total="1000.00")
    case.owes(TARN, "TB-556677", total="1000.00")
    case.plan()
    return case.send("settlement_offer")


def let_pass(db, days):
    with db.transaction() as tx:
        tx.execute(sa.text("UPDATE inquiries SET sent_at = sent_at - :age"), {"age": timedelta(days=days)})


def listed(db):
    with db.statements() as connection:
        return [(one.client, one.silent, one.answers_due) for one in lapsed.newest(connection, day(), 10)]


def silent_debts(office, db):
    """As the list has them, once the file has said the same."""
    progress = office.get(f"/clients/{IMKE}")["progress"]
    if progress["next_step"] != "remind_or_go_to_court":
        assert listed(db) == []
        return None
    assert listed(db) == [(IMKE, progress["debts"], date.fromisoformat(progress["answers_due"]))]
    return progress["debts"]


def test_it_is_listed_from_the_day_after_the_last_until_it_is_old(office, db, offers):
    let_pass(db, 28)
    assert silent_debts(office, db) is None
    let_pass(db, 1)
    assert silent_debts(office, db) == 2
    let_pass(db, 59)
    assert silent_debts(office, db) == 2
    let_pass(db, 1)
    assert listed(db) == []


@pytest.mark.parametrize(("answers", "silent"), [([YES], 1), ([MORE], 1), ([NO], None), ([YES, MORE], None)])
def test_only_silence_without_a_refusal_counts(office, db, case, offers, answers, silent):
    for offer, answer in zip(offers, answers, strict=False):
        case.read(offer, answer)
    let_pass(db, 30)

    assert silent_debts(office, db) == silent


def test_a_reminder_gives_new_time(office, db, case, offers):
    let_pass(db, 30)
    case.send("offer_reminder")
    assert silent_debts(office, db) is None
    let_pass(db, 30)
    assert silent_debts(office, db) == 2


def test_a_new_version_takes_the_place_of_the_old_and_of_its_answers(office, db, case, offers):
    case.read(offers[0], NO)
    let_pass(db, 30)
    case.plan(type="lump_sum", amount="800")
    assert silent_debts(office, db) is None
    case.send("settlement_offer")
    assert silent_debts(office, db) is None
    let_pass(db, 30)
    assert silent_debts(office, db) == 2


def test_a_plan_that_is_being_revised_is_left_out(office, db, case, offers):
    let_pass(db, 30)
    case.plan(type="lump_sum", amount="800")

    assert silent_debts(office, db) is None


def test_no_time_runs_until_a_letter_is_in_the_post(office, db, case, letterhead):
    case.owes(HALDEN, total="1000.00", creditor_email="", address="1 Mill Road, Leeds")
    case.plan()
    case.send("settlement_offer")
    let_pass(db, 30)

    assert silent_debts(office, db) is None


def test_offers_from_the_inquiry_list_count_too_unless_nothing_is_owed(office, db):
    debts = [a_debt(1), a_debt(2, TARN)]
    office.ask(*debts, *(an_offer(n, debt, sent_at=str(day(-30))) for n, debt in enumerate(debts, 3)))
    assert silent_debts(office, db) == 2

    office.read(a_reply(debts[1], "The account has been paid in full, and nothing is owed."))
    assert silent_debts(office, db) == 1
