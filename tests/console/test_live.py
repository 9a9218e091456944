"""Pages that refresh themselves. The browser's clock is put forward, so that no test waits for a turn."""

import pytest
from playwright.sync_api import expect

from tests.support.office import a_statement
from tests.support.people import age


@pytest.fixture
def waiting_job(office, page):
    office.post("/kinds/reply/pause")
    job_id = office.receive(a_statement())
    page.clock.install()
    page.goto("/jobs")
    return job_id


def next_turn(page):
    with page.expect_response("**/jobs"):
        page.clock.fast_forward(5000)


def test_a_part_is_refreshed_around_the_focus_and_a_selection(page, office, waiting_job):
    link = page.locator(f"a[href='/jobs/{waiting_job}']")
    link.focus()
    link.evaluate("link => getSelection().selectAllChildren(link)")
    office.post(f"/jobs/{waiting_job}/cancel")
    newer = office.receive(a_statement("99.00"))

    next_turn(page)

    expect(page.locator("#jobs tbody tr")).to_contain_text(["Queued", "Cancelled"])
    expect(page.locator("#jobs tbody a").first).to_have_attribute("href", f"/jobs/{newer}")
    expect(link).to_be_focused()
    assert page.evaluate("getSelection().toString().trim()") == link.inner_text()


def test_the_focus_does_not_pass_to_a_button_that_does_something_else(page, office, waiting_job):
    page.get_by_role("button", name="Resume").focus()
    office.post("/kinds/reply/resume")

    next_turn(page)

    expect(page.get_by_role("button", name="Resume")).to_have_count(0)
    expect(page.locator("#side")).to_be_focused()


def test_a_page_that_is_left_alone_is_signed_out(page, db, waiting_job):
    age(db, "sessions", "seen_at", "59 minutes")
    next_turn(page)
    age(db, "sessions", "seen_at", "2 minutes")

    page.clock.fast_forward(5000)

    page.wait_for_url("/sign-in?next=/jobs")
