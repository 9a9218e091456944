"""Urgent letters and tasks in the console."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from tests.support.casework import IMKE, a_debt, a_reply
from tests.support.urgent import an_urgent_letter, day, pay_by

DEBT = a_debt(1)
QUESTION = "Before we can give you any details, please send us a signed letter of authority."
ZONE = "Pacific/Kiritimati"


@pytest.fixture
def more_settings():
    return {"time_zone": ZONE, "holiday_region": "DE-BY"}


@pytest.fixture
def reviews(office):
    """Two ordinary ones, and then a court order that no inquiry fits."""
    office.ask(DEBT)
    letters = (a_reply(DEBT, QUESTION), a_reply(DEBT, QUESTION), an_urgent_letter(title="Mahnbescheid"))
    jobs = [office.read(letter)["id"] for letter in letters]
    by_job = {one["job_id"]: one["id"] for one in office.every("/reviews")}
    return [by_job[one] for one in jobs]


def test_next_opens_an_urgent_letter_first_and_leafing_through_reaches_all(office, console, reviews):
    first, second, urgent = reviews

    def after(review=None):
        answer = console.get(
            "/reviews/next", params={"after": review} if review else {}, follow_redirects=False
        )
        return answer.headers["location"].removeprefix("/reviews/")

    assert [after(), after(urgent), after(first), after(second)] == [urgent, first, second, urgent]
    office.post(f"/reviews/{first}/resolve", {"decision": "ignore"})
    assert after(first) == urgent
    office.post(f"/reviews/{urgent}/resolve", {"decision": "ignore"})
    assert after(urgent) == second


def test_no_page_shows_the_earliest_date_as_sure(office, console, reviews):
    [task] = office.every("/tasks", urgent=True)
    office.request("PATCH", f"/tasks/{task['id']}", json={"inquiry_id": "Q-1"})
    paths = ["/", "/reviews", f"/reviews/{reviews[2]}", f"/mail/{task['job_id']}", "/clients/tasks"]
    paths += [f"/clients/tasks/{task['id']}", f"/clients/file/{IMKE}", "/clients/debt/Q-1"]

    for path in paths:
        english, german = (console.get(path, headers={"Accept-Language": one}).text for one in ("en", "de"))
        assert "May be due as early as" in english and "no legal advice" in english, path
        assert f"Möglicherweise schon am {day(14):%d.%m.%Y}" in german and "keine Rechtsberatung" in german, (
            path
        )


def test_days_and_times_are_the_offices_and_typed_words_stay_text(office, console):
    today = datetime.now(UTC).astimezone(ZoneInfo(ZONE)).date()
    task = office.post("/tasks", {"title": "<b>Ring</b>", "due": str(today)})
    opened = datetime.fromisoformat(task["opened_at"]).astimezone(ZoneInfo(ZONE))

    shown = console.get("/clients/tasks").text

    assert f"{opened.day} {opened:%b %Y %H:%M}</time>" in shown
    assert ">Today<" in shown
    assert "&lt;b&gt;Ring" in shown


def test_from_the_desk_a_person_counts_the_date_and_names_the_client(office, reviews, page):
    page.goto("/reviews")
    page.get_by_role("link", name="Start with the urgent ones").click()
    expect(page.locator(".deadline q")).to_have_text("Mahnbescheid")
    expect(page.get_by_role("button", name="Later")).to_have_count(0)

    page.get_by_role("link", name="Settle the date").click()
    page.get_by_label("Served on").fill("2025-05-29")
    page.get_by_label("Period").fill("3")
    page.get_by_role("button", name="Count", exact=True).click()
    expect(page.locator(".due")).to_contain_text("Due 20 Jun 2025")

    page.get_by_label("Name or reference").fill("sandv")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="It is this client's").click()
    page.get_by_role("link", name="Imke Sandvoss").click()
    expect(page.locator(".pressing")).to_contain_text("Overdue")
    assert office.every("/tasks")[0]["period"] == {"count": 3, "unit": "weeks"}


def test_a_false_alarm_is_closed_in_one_step_and_decides_nothing(office, reviews, page):
    page.goto(f"/reviews/{reviews[2]}")

    page.get_by_role("button", name="False alarm").press("Enter")

    expect(page.locator(".deadline")).to_contain_text("Closed by head.office: False alarm")
    assert (office.every("/tasks", urgent=True), len(office.every("/reviews"))) == ([], 3)


def test_on_a_phone_a_person_adds_a_task_and_no_page_is_too_wide(office, reviews, page):
    office.read(an_urgent_letter(DEBT, pay_by(3)))
    page.set_viewport_size({"width": 375, "height": 740})
    page.goto(f"/clients/file/{IMKE}")

    page.get_by_text("Add a task").click()
    page.get_by_label("What is to be done").fill("Ring her")
    page.get_by_label("Owner").fill("head.office")
    page.get_by_role("button", name="Add the task").click()
    expect(page.get_by_role("link", name="Ring her")).to_be_visible()

    page.goto("/clients/tasks?show=mine")
    expect(page.locator(".tasks li")).to_have_count(1)
    task = office.every("/tasks")[0]
    for path in ("/", "/reviews", f"/reviews/{reviews[2]}", "/clients/tasks", f"/clients/tasks/{task['id']}"):
        page.goto(path)
        assert page.evaluate("document.querySelector('main').scrollWidth") <= 375, path
