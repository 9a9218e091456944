"""An entry by hand says what it did to the debt's balance."""

from tests.support.casework import a_debt, an_offer


def enter(office, inquiry_id="Q-1", **entry):
    return office.post(f"/claims/{inquiry_id}/bookings", {"why": "Rang them"} | entry)


def test_each_entry_tells_whether_the_balance_moved(office):
    office.ask(a_debt(1))

    first = enter(office, total="400.00", as_of="2026-03-01")
    same = enter(office, total="400.00", as_of="2026-04-01")
    older = enter(office, total="90.00", as_of="2026-02-01")
    answer = enter(office, kind="settlement_accepted")
    undone = office.post(f"/bookings/{older['id']}/undo")
    corrected = office.post(f"/bookings/{same['id']}/correct", {"total": "410.00", "why": "Misheard"})

    assert [one["effect"] for one in (first, same, older, answer, undone, corrected)] == [
        "balance_changed",
        "balance_unchanged",
        "newer_balance_stands",
        "balance_unchanged",
        "balance_unchanged",
        "balance_changed",
    ]


def test_a_newer_balance_on_another_letter_about_the_debt_stands(office):
    office.ask(a_debt(1), an_offer(2, a_debt(1)))
    enter(office, "Q-2", total="400.00", as_of="2026-04-01")

    assert enter(office, total="90.00", as_of="2026-03-01")["effect"] == "newer_balance_stands"
