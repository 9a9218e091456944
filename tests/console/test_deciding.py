"""The desk and the quick list say what they are about to do, and spare what a colleague has done."""

from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.support.browser import lose_the_next_answer, wait_for_focus
from tests.support.office import a_mail, a_statement, an_inquiry
from tests.support.people import PASSWORD, add_user, signed_in

NEVER_SURE = [{"poll_interval_seconds": 0.1, "booking_confidence": 1}]


@pytest.fixture
def more_settings():
    return {"poll_interval_seconds": 0.1}


@pytest.fixture
def colleague(office, db):
    with closing(signed_in(office, add_user(db, "colleague").name)) as client:
        yield lambda path, body=None: client.post(f"/api/v1{path}", json=body).raise_for_status()


def answering(page, action, *, yes):
    """The question that `action` brings up."""
    asked = []
    page.once(
        "dialog", lambda dialog: (asked.append(dialog.message), dialog.accept() if yes else dialog.dismiss())
    )
    action()
    return asked[0]


def pressing(page, key):
    return lambda: page.keyboard.press(key)


def open_the_desk(page):
    page.goto("/reviews/next")
    page.wait_for_selector("#proposal[data-ready]")


def correct(page, job_id):
    page.goto(f"/mail/{job_id}")
    page.get_by_role("button", name="Correct").click()
    page.wait_for_selector("#proposal[data-ready]")


def test_u_spares_a_colleagues_later_decision_and_is_not_the_next_users(
    page, office, receive, colleague, complaints
):
    receive(a_statement(more="The balance is EUR 5.00."))
    [review] = office.every("/reviews")
    open_the_desk(page)
    page.keyboard.type("t80\n")
    expect(page.get_by_text("Nothing waits")).to_be_visible()
    expect(page.get_by_role("button", name="Undo")).to_be_visible()
    colleague(f"/reviews/{review['id']}/undo")
    claims = [{"inquiry_id": "Q-1", "total": "70.00"}]
    colleague(f"/reviews/{review['id']}/resolve", {"decision": "book", "claims": claims})

    assert "Imke Sandvoss: 80.00 EUR" in answering(page, pressing(page, "u"), yes=True)

    expect(page.get_by_role("status")).to_contain_text("Nothing was undone")
    assert ("409" in complaints.pop(), office.balances()["Q-1"][0]) == (True, "70.00")

    page.context.clear_cookies()
    page.goto("/reviews")
    page.get_by_label("User name").fill("colleague")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.get_by_text("Nothing waits")).to_be_visible()
    expect(page.get_by_role("button", name="Undo")).to_be_hidden()


def test_every_way_to_withdraw_a_booking_asks_first(page, office, receive):
    job_id = receive(a_statement("100.00"))
    correct(page, job_id)
    kind, enter = page.get_by_label("The mail says"), pressing(page, "Enter")

    questions = [answering(page, pressing(page, "i"), yes=False)]
    for other in ("question", "settlement_accepted"):
        kind.select_option(other)
        questions.append(answering(page, enter, yes=False))
    kind.select_option("claim_statement")
    page.keyboard.press("d")
    page.get_by_label("Client", exact=True).fill("AZ-4002/26")
    page.locator("#debt [name=creditor_name]").fill("Harrow")
    questions.append(answering(page, page.get_by_role("button", name="Add and book").click, yes=False))
    page.keyboard.press("Escape")
    page.get_by_role("searchbox").fill("brandhorst")
    page.get_by_role("radio", name="Olaf").check()
    assert office.balances() == {"Q-1": ("100.00", 1)}
    questions.append(answering(page, enter, yes=True))

    assert all("withdraws" in one and "Imke Sandvoss, Halden Energy Ltd: 100.00" in one for one in questions)
    expect(page.get_by_text("Nothing waits")).to_be_visible()
    assert list(office.balances()) == ["Q-2"]

    page.goto(f"/mail/{job_id}")
    assert "withdrawn" in answering(
        page, page.get_by_role("button", name="Undo the decision").click, yes=True
    )
    page.wait_for_selector("#proposal[data-ready]")
    assert list(office.balances()) == ["Q-1"]


def test_correct_keeps_a_colleagues_figure_and_can_be_cancelled(page, office, receive, colleague, complaints):
    correct(page, receive(a_statement("100.00")))
    [entry] = office.get("/claims/Q-1/bookings")
    colleague(f"/bookings/{entry['id']}/correct", {"total": "90.00", "why": "by phone"})

    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("corrected or read again")
    assert "422" in complaints.pop()
    page.reload()
    expect(page.get_by_label("Total owed")).to_have_value("90.00")
    page.keyboard.press("c")

    expect(page.get_by_role("button", name="Correct")).to_be_visible()
    assert (office.every("/reviews"), office.balances()) == ([], {"Q-1": ("90.00", 2)})
    page.goto("/mail?q=90,00")
    expect(page.get_by_role("row", name="Imke Sandvoss")).to_contain_text("90.00 EUR")


def test_t_makes_any_mail_a_balance_and_plus_adds_an_account(page, office, receive):
    receive(a_mail("Imke Sandvoss, HE-730001\n\nPlease send us a signed authority before we can answer."))
    open_the_desk(page)
    expect(page.get_by_label("Total owed")).to_be_hidden()

    page.keyboard.type("t212")
    page.keyboard.press("Escape")
    page.keyboard.type("+brandh")
    expect(page.get_by_role("searchbox").last).to_have_value("brandh")
    page.keyboard.press("Enter")
    expect(page.get_by_role("radio", name="Olaf").last).to_be_checked()
    page.keyboard.type("t30\n")

    expect(page.get_by_text("Nothing waits")).to_be_visible()
    assert office.balances() == {"Q-1": ("212.00", 1), "Q-2": ("30.00", 1)}


def test_half_a_date_is_refused_and_parts_that_do_not_add_up_are_said(page, office, receive):
    correct(page, receive(a_statement("100.00")))
    day = page.get_by_label("As of")
    day.press_sequentially("03")
    page.keyboard.press("Enter")
    expect(page.locator(".refusal")).to_contain_text("date")

    day.fill("2026-03-03")
    page.get_by_label("Principal").fill("80.10")
    page.get_by_label("Costs").fill("5")
    assert "85.10, but the total is 100.00" in answering(page, pressing(page, "Enter"), yes=False)
    assert office.balances() == {"Q-1": ("100.00", 1)}

    page.get_by_label("Costs").fill("19.90")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Nothing waits")).to_be_visible()


@pytest.mark.parametrize("more_settings", NEVER_SURE)
def test_the_nearly_sure_take_one_key_each_while_a_colleague_decides_one(
    page, office, receive, colleague, complaints
):
    office.ask(an_inquiry(3))
    for total, number in (("100.00", 1), ("200.00", 1), ("300.00", 1), ("400.00", 3)):
        receive(a_statement(total, number))
    page.goto("/")
    expect(page.get_by_role("link", name="Confirm the nearly sure: 4")).to_be_visible()
    page.goto("/reviews")
    page.get_by_role("link", name="Confirm the nearly sure: 4").click()
    rows = page.locator("#quick > li")
    expect(rows.first.locator("mark.total", has_text="100.00")).to_be_visible()
    colleague(f"/reviews/{office.every('/reviews')[1]['id']}/resolve", {"decision": "ignore"})

    for row in (0, 1):
        wait_for_focus(rows.nth(row).get_by_role("button"))
        page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("Someone else")
    expect(rows.nth(1).get_by_text("Not confirmed")).to_be_visible()
    page.keyboard.type("nn\n")

    expect(rows.last.get_by_text("Booked")).to_be_visible()
    assert "409" in complaints.pop()
    assert office.balances() == {"Q-1": ("100.00", 1), "Q-3": ("400.00", 1)}
    assert "400.00" in answering(page, pressing(page, "u"), yes=True)
    page.wait_for_selector("#proposal[data-ready]")
    assert [one for one, (total, _) in office.balances().items() if total] == ["Q-1"]


@pytest.mark.parametrize("more_settings", NEVER_SURE)
def test_a_confirmation_whose_answer_is_lost_is_not_called_refused(page, office, receive, complaints):
    receive(a_statement("100.00"))
    page.goto("/reviews/quick")
    wait_for_focus(page.locator("#quick button"))
    lose_the_next_answer(page, "**/confirm")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("may or may not have been saved")
    assert "ERR_FAILED" in complaints.pop()

    page.keyboard.press("Enter")

    expect(page.locator("#quick").get_by_text("Booked")).to_be_visible()
    assert office.balances() == {"Q-1": ("100.00", 1)}
