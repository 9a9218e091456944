"""The first page, the menu, and tables on a phone."""

import re
from contextlib import closing

import pytest
from playwright.sync_api import expect
from selectolax.lexbor import LexborHTMLParser

from app.console import today
from app.jobs.store.tables import jobs
from tests.documents import books
from tests.support.casework import IMKE, ORVIK, TARN, a_balance, a_debt, a_reply
from tests.support.letters import OFFICE, Case
from tests.support.office import a_statement
from tests.support.people import add_user, signed_in
from tests.support.urgent import an_urgent_letter, day, pay_by

EVERYONES = ["Today", "Review", "Clients", "Mail", "Upload", "Learned"]


@pytest.fixture
def changed():
    return {}


@pytest.fixture
def more_settings(smtp, changed):
    return smtp.settings | OFFICE | changed


@pytest.fixture
def clerk(office, db):
    with closing(signed_in(office, add_user(db, "clerk").name)) as client:
        yield client


def texts(client, selector, path="/"):
    shown = LexborHTMLParser(client.get(path).raise_for_status().text)
    return [" ".join(one.text().split()) for one in shown.css(selector)]


def test_each_person_sees_every_deadline_their_own_tasks_and_the_due_ones_of_nobody(office, clerk, console):
    office.ask(a_debt(1))
    office.read(an_urgent_letter(a_debt(1), pay_by(3)))
    for title, more in {
        "Mine, some day": {"owner": "Clerk"},
        "Mine, next week": {"owner": "clerk", "due": str(day(7))},
        "Mine and urgent": {"owner": "clerk", "due": str(day(9)), "urgent": "other"},
        "A colleague's": {"owner": "head.office", "due": str(day(-2))},
        "Nobody's, due": {"due": str(day())},
        "Nobody's, tomorrow": {"due": str(day(1))},
    }.items():
        office.post("/tasks", {"title": title} | more)
    done = office.post("/tasks", {"title": "Done", "owner": "clerk"})
    office.post(f"/tasks/{done['id']}/close")

    titles = "li > div:first-child > a"
    assert texts(clerk, f"#tasks {titles}") == ["Nobody's, due", "Mine, next week", "Mine, some day"]
    assert texts(console, f"#tasks {titles}") == ["A colleague's", "Nobody's, due"]
    for person in (clerk, console):
        assert texts(person, f"#deadlines {titles}") == ["Urgent: Enforcement", "Mine and urgent"]


def test_it_counts_the_reviews_reminders_drafts_and_letters_to_print(office, smtp, clerk):
    office.request("PUT", "/letterhead", json={"address": "4 Quay Street, Leith"}).raise_for_status()
    office.ask(*(a_debt(number) for number in range(1, 6)))
    office.read(a_reply(a_debt(1), "Please send us a signed letter of authority."))
    case = Case(office, smtp, "AZ-7003/26", name="Pia Lindqvist")
    for number, creditor in enumerate(("Mill Gas", TARN, ORVIK, "Fen Water", "Quay Stores")):
        case.owes(creditor, f"R-88000{number}", creditor_email="", address=f"{number} Mill Road, Leeds")
    case.release(case.draft()[:2])

    assert texts(clerk, ".pile strong") == ["1", "4", "3", "2"]
    assert texts(clerk, "#reviews a[href='/reviews/quick']") == []  # none of them is nearly sure


def test_a_list_that_is_cut_short_says_so(office, clerk, monkeypatch):
    monkeypatch.setattr(today, "LISTED", 1)
    monkeypatch.setattr(today, "COUNTED_REMINDERS", 1)
    offer = {"letter": "settlement_offer", "sent_at": str(day(-30))}
    office.ask(a_debt(1, **offer), a_debt(2, client="AZ-5002/26", **offer))
    for title in ("One", "Two"):
        office.post("/tasks", {"title": title, "owner": "clerk"})

    assert texts(clerk, "#reminders strong") == ["1+"]
    assert texts(clerk, "#plans tbody a") == ["Imke Sandvoss"]
    assert (len(texts(clerk, "#tasks li")), len(texts(clerk, ".rest"))) == (1, 2)


def test_a_caseworker_is_told_that_mail_is_not_being_read_and_no_more_of_the_machine(office, clerk):
    office.read(a_statement())

    assert "Tell your administrator." in texts(clerk, ".notice.bad")[0]
    assert not re.search("Queue|Quota|Worker", clerk.get("/").text)
    assert clerk.get("/overview").status_code == 403


def test_that_warning_goes_while_a_worker_runs_unless_replies_are_paused(office, page):
    page.goto("/")
    expect(page.locator(".notice.bad")).to_have_count(0)

    office.post("/kinds/reply/pause")
    page.reload()
    page.get_by_role("link", name="See why").click()

    expect(page.locator(".notice.warn")).to_contain_text("paused by api")


def test_the_overview_shows_a_failed_job_before_the_first_mail(office, db, console):
    office.post("/articles", {"url": "https://gazette.example/bees"})
    with db.transaction() as tx:
        tx.exec_driver_sql("SET LOCAL session_replication_role = replica")  # Past the guard on its moves.
        tx.execute(jobs.update().values(status="failed"))

    assert "Jobs that have failed: 1" in texts(console, ".notice", "/overview")
    assert "Queue by status" in texts(console, "h2", "/overview")


def test_only_an_administrator_has_the_machine_in_the_menu_and_every_address_stays(clerk, console):
    assert texts(clerk, ".bar nav a") == EVERYONES
    assert texts(console, ".bar nav a") == [*EVERYONES, "Overview", "Jobs", "Access"]
    assert [clerk.get(path).status_code for path in ("/jobs", "/documents", "/articles")] == [200] * 3


@pytest.mark.parametrize("changed", [{"llm_provider": "openai", "llm_model": "any", "openai_api_key": "any"}])
def test_documents_and_articles_join_the_menu_with_their_first_use(office, clerk):
    books.submit(office, books.text_book(1))
    assert texts(clerk, ".bar nav a") == [*EVERYONES, "Documents"]

    office.post("/articles", {"url": "https://gazette.example/bees"})
    assert texts(clerk, ".bar nav a") == [*EVERYONES, "Documents", "Articles"]


@pytest.mark.parametrize(
    ("changed", "name"), [({"show_documents": True}, "Documents"), ({"show_articles": True}, "Articles")]
)
def test_a_setting_puts_either_there_before_that(clerk, name):
    assert texts(clerk, ".bar nav a") == [*EVERYONES, name]


def test_on_a_phone_each_figure_stands_under_its_heading_also_in_a_row_that_comes_later(office, page):
    office.ask(a_debt(1), a_debt(2, TARN))
    office.read(a_balance(a_debt(1), "EUR 1,250.40"))
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(f"/clients/file/{IMKE}")
    totals = page.locator("td[data-label=Total]")

    expect(totals).to_have_text(["1,250.40 EUR", "1,250.40 EUR"])  # The debt and, after a span, the sum.
    assert totals.first.evaluate("(cell) => getComputedStyle(cell, '::before').content") == '"Total"'

    totals.first.evaluate("(cell) => delete cell.dataset.label")  # As a refresh does.
    expect(totals).to_have_count(2)

    page.locator(".debts tbody").evaluate("(body) => (body.insertRow().insertCell().textContent = '3')")
    expect(page.locator("td[data-label='No.']")).to_have_text(["1", "2", "3"])
