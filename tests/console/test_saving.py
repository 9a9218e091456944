"""A form says what has happened, refuses what it does not understand, and is safe to send again."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import lose_the_next_answer
from tests.support.casework import IMKE, a_debt

UNDERSTOOD = {
    "400": "400.00", "0": "0.00", "0,5": "0.50", " 1.234,56 ": "1234.56", "1,234.56": "1234.56",
    "1.234": "1234.00", "1'234.5": "1234.50", "1\N{NARROW NO-BREAK SPACE}234,56": "1234.56", "50,-": "50.00",
    "€ 1'234.–": "1234.00", "€400": "400.00", "7,05 EUR": "7.05", "12 Euro": "12.00", "50,- €": "50.00",
}  # fmt: skip
REFUSED = [
    "", "£400", "400 GBP", "$5", "Fr. 5", ",50", ".5", "€,50", "12,", "12k", "1.2m", "15o", "l50", "1O0",
    "-50", "\N{MINUS SIGN}50", "–50", "50-", "€-50", "(50)", "50 CR", "50 H", "+50", "50%", "ca. 50", "<50",
    "50-60", "50 60", "12,50,-", "1.523,305", "1.523.30", "0.500", "050", "1,23,456", "5²", "1e3", "1" * 13,
]  # fmt: skip


@pytest.fixture
def entry(page, office):
    office.ask(a_debt(1))
    page.goto("/clients/debt/Q-1")
    form = page.locator("#entry")
    fill(form, total="400", why="Rang them")
    return form


def fill(form, **fields):
    for name, value in fields.items():
        form.locator(f"[name={name}]").fill(value)


def book(form):
    form.get_by_role("button", name="Book").click()


def expect_refused(field, words):
    expect(field).to_have_attribute("aria-invalid", "true")
    expect(field).to_have_accessible_description(re.compile(words))


def test_an_amount_is_read_only_if_it_leaves_no_doubt(page):
    def parsed(typed, currency="EUR"):
        each = "async ([typed, code]) => { const { parseAmount } = await import('/static/console.js');"
        found = page.evaluate(each + "return typed.map((one) => parseAmount(one, code)) }", [typed, currency])
        return {one: amount for one, amount in zip(typed, found, strict=True) if amount is not None}

    assert parsed([*UNDERSTOOD, *REFUSED]) == UNDERSTOOD
    assert parsed(["£400", "€400"], "gbp") == {"£400": "400.00"}
    assert parsed(["£400", "5"], "") == {"5": "5.00"}


def test_a_save_whose_answer_is_lost_says_so_and_books_once(page, office, entry, complaints):
    lose_the_next_answer(page, "**/bookings")
    book(entry)
    expect(page.locator("#toast")).to_contain_text("may or may not have been saved")
    assert "ERR_FAILED" in complaints.pop()

    book(entry)

    expect(page.locator("#toast")).to_have_text("Booked. The balance has changed.")
    assert office.balances() == {"Q-1": ("400.00", 1)}


def test_a_new_token_whose_answer_is_lost_is_not_made_twice(page, office, complaints):
    make = """async () => (await import('/static/console.js'))
        .call('POST', '/api/v1/tokens', { name: 'scanner', scopes: ['intake'] })"""
    lose_the_next_answer(page, "**/tokens")

    assert [page.evaluate(make) for _ in range(2)] == [None, None]

    expect(page.locator("#toast")).to_contain_text("The first try was saved")
    assert (len(office.get("/tokens")), len(complaints)) == (1, 2)
    complaints.clear()


def test_a_script_that_calls_twice_in_a_moment_makes_one_change(page, office):
    page.evaluate("""async () => {
        const { call } = await import('/static/console.js');
        const add = (title) => call('POST', '/api/v1/tasks', { title });
        await Promise.all([add('a'), add('a')]);
        await add('b'); await add('b');
        await add('a');
    }""")

    assert sorted(task["title"] for task in office.every("/tasks")) == ["a", "a", "b"]


def test_the_second_half_of_a_double_click_does_nothing_on_the_next_page(page, office):
    for title in ("Ring them", "Write to them"):
        office.post("/tasks", {"title": title})
    page.goto("/clients/tasks")
    done = page.locator(".tasks li").first.get_by_role("button").last
    done.click()
    expect(page.locator(".tasks li")).to_have_count(1)
    done.hover()

    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)

    assert page.locator("form[aria-busy=true]").count() == 0
    assert len(office.every("/tasks")) == 1


def test_what_is_not_understood_is_refused_beside_its_field(page, office, entry):
    total, costs = entry.get_by_label("Total owed"), entry.get_by_label("Costs")
    fill(entry, total="£400", costs="(50)")
    book(entry)

    expect_refused(total, "The currency here is EUR")
    expect_refused(costs, "cannot be negative")
    expect(total).to_be_focused()
    assert office.balances() == {}

    fill(entry, costs="", currency="GBP")
    expect(costs).not_to_have_attribute("aria-invalid", "true")
    book(entry)
    expect(page.locator(".current")).to_have_text("400.00 GBP")


def test_a_form_without_a_currency_field_knows_its_currency(page, office):
    office.ask(a_debt(1))
    for url, name in ((f"/clients/plan/{IMKE}", "amount"), ("/clients/debt/Q-1#details", "estimate")):
        page.goto(url)
        field = page.locator(f"[name={name}]")
        field.fill("£400")
        field.press("Enter")

        expect_refused(field, "The currency here is EUR")


@pytest.mark.parametrize("typed", ["0103", "010326"])
def test_a_half_typed_date_is_refused(office, entry, typed):
    entry.get_by_label("As of").press_sequentially(typed)
    book(entry)

    expect_refused(entry.get_by_label("As of"), "four digits of the year")
    assert office.balances() == {}


def test_parts_that_do_not_add_up_are_booked_only_after_a_question(page, office, entry):
    questions = []
    fill(entry, principal="300,10", costs="120.20", payments="50")
    page.once("dialog", lambda dialog: questions.append(dialog.message) or dialog.dismiss())
    book(entry)
    assert "come to 370.30, but the total is 400.00" in questions.pop()
    assert office.balances() == {}

    page.once("dialog", lambda dialog: dialog.accept())
    book(entry)
    expect(page.locator(".current")).to_have_text("400.00 EUR")

    fill(entry, total="0.30", principal="0.10", costs="0.20", why="No question, as it adds up")
    book(entry)
    expect(page.locator(".current")).to_have_text("0.30 EUR")


def test_a_figure_that_a_colleagues_newer_one_outdates_is_not_called_saved(page, office, entry):
    fill(entry, as_of="2026-03-01")
    office.post("/claims/Q-1/bookings", {"total": "520.00", "why": "A colleague rang today"})

    book(entry)

    expect(page.locator("#toast")).to_contain_text("A newer balance stands")
    expect(page.locator(".current")).to_have_text("520.00 EUR")


def test_an_answer_to_an_offer_takes_no_total(page, entry):
    entry.get_by_label("The creditor says").select_option("settlement_accepted")
    expect(entry.get_by_label("Total owed")).to_be_hidden()

    book(entry)

    expect(page.locator("#toast")).to_contain_text("The balance is the same as before")


def refuse_with(page, url, fields):
    page.route(url, lambda route: route.fulfill(status=422, json={"detail": "All of it.", "fields": fields}))


def test_the_apis_refusals_stand_at_their_fields_and_the_rest_in_the_toast(page, entry, complaints):
    refuse_with(page, "**/bookings", {"iban": "<b>Check</b> its digits.", "inquiry": "It was removed."})

    book(entry)

    expect_refused(entry.get_by_label("IBAN"), "<b>Check</b> its digits.")
    expect(entry.get_by_label("IBAN")).to_be_focused()
    expect(page.locator("#toast")).to_have_text("It was removed.")
    assert "422" in complaints.pop()


def test_a_scripts_call_finds_a_field_by_its_path(page, complaints):
    refuse_with(page, "**/tasks", {"claims.1.iban": "The second.", "period.count": "Too long."})

    page.evaluate("""async () => {
        document.querySelector('main').innerHTML = `<form aria-busy="true">
            <input name="iban"><input name="iban"><details><input name="period.count"></details></form>`;
        await (await import('/static/console.js')).call('POST', '/api/v1/tasks', {});
    }""")

    expect(page.locator("[aria-invalid]")).to_have_count(2)
    expect_refused(page.locator("[name=iban]").last, "The second.")
    expect(page.get_by_text("Too long.")).to_be_visible()
    expect(page.locator("#toast")).to_be_empty()
    assert "422" in complaints.pop()
