"""The pages around the desk, and the routes behind them."""

import re
from contextlib import closing
from datetime import UTC, date, datetime, timedelta
from email import message_from_bytes, policy

import pytest
from playwright.sync_api import expect

from app.console import charts
from app.jobs.store.tables import jobs
from app.ledger import bookings
from app.reading.model import Claim, Kind
from app.replies import search
from app.replies.overview import Day
from app.replies.tables import Outcome, replies
from tests.documents import books
from tests.support.browser import a_file, wait_for_focus
from tests.support.llm_server import LlmServer
from tests.support.office import a_mail, a_statement, an_inquiry
from tests.support.people import add_user, signed_in

MARKUP = "<img src=x onerror=alert(1)>"
PAGES = ("/", "/overview", "/mail", "/upload", "/jobs", "/documents")


def an_absence(subject="Automatic reply: away"):
    return a_mail("I am out of the office until Monday.", subject, Auto_Submitted="auto-replied")


def found(office, q="", **filters):
    return [reply["job_id"] for reply in office.get("/replies", q=q, **filters)["items"]]


@pytest.fixture
def mails(office):
    office.ask()
    enclosing = message_from_bytes(a_mail("Please see the enclosure.", MARKUP), policy=policy.default)
    enclosing.add_attachment("Frau Größler, Vertrag 55 012 977, Rückfrage zur Vollmacht", filename="note.txt")
    sent = {"booked": a_statement(), "waiting": enclosing.as_bytes(), "ignored": an_absence()}
    ids = {outcome: office.receive(mail) for outcome, mail in sent.items()}
    office.work()
    return ids


def test_a_reply_is_found_by_any_of_its_words_however_they_are_typed(office, mails):
    queries = {
        "booked": ["SANDVOSS imke", "he730001", "HE 730001", "730001", "1.250,40", "Q-1", "sandv*"],
        "waiting": ["groessler", "Größler", "55012977", "note.txt"],
        "ignored": ["monday", "away accounts@halden-energy.example"],
    }
    for outcome, typed in queries.items():
        assert {q: found(office, q) for q in typed} == {q: [mails[outcome]] for q in typed}
        assert found(office, outcome=outcome) == [mails[outcome]]
    assert found(office, "halden", kind="auto_reply") == [mails["ignored"]]
    for nothing in ("sandvoss monday", "sandv", "' | !zebra & (", "\\:*", "\0", "%s"):
        assert found(office, nothing) == []


def test_pages_of_a_search_miss_nothing_beyond_the_recent_replies(office, mails, monkeypatch):
    monkeypatch.setattr(search, "_RECENT", 2)

    first = office.get("/replies", q="halden", limit=1)

    rest = found(office, "halden", cursor=first["next"])
    assert [first["items"][0]["job_id"], *rest] == sorted(mails.values(), reverse=True)
    assert found(office, "sandvoss") == [mails["booked"]]


def test_the_outcome_follows_a_decision_and_outlasts_another_reading(office, mails):
    (review,) = office.every("/reviews")
    office.post(f"/reviews/{review['id']}/resolve", {"decision": "ignore", "kind": "unrelated"})
    assert found(office, outcome="decided", kind="unrelated") == [mails["waiting"]]

    office.post(f"/jobs/{mails['waiting']}/retry")
    office.work()

    assert found(office, outcome="decided", kind="unrelated") == [mails["waiting"]]


def test_a_reply_leaves_the_search_with_its_job(office, db, mails):
    with db.transaction() as tx:
        tx.execute(jobs.delete().where(jobs.c.id == mails["ignored"]))

    assert found(office, "monday") == []


def test_the_overview_counts_its_days_and_what_a_person_corrected(office, db, mails):
    before = office.get("/overview")
    now = datetime.now(UTC)
    with db.transaction() as tx:
        (entry,) = bookings.history(tx, "Q-1")
        origin = bookings.Origin(entry.job_id, "", now.date(), now)
        claim = Claim(inquiry_id="Q-1", total="1.00", currency="EUR")
        bookings.add(tx, origin, Kind.CLAIM_STATEMENT, claim, by="a caseworker", replaces=entry.id)
        long_ago = replies.update().values(received_at=now - timedelta(days=31))
        tx.execute(long_ago.where(replies.c.job_id == mails["waiting"]))
    office.receive(an_absence())
    after = office.get("/overview")

    assert before["days"][-1]["replies"] == {"booked": 1, "decided": 0, "waiting": 1, "ignored": 1}
    assert [one["straight_through"]["whole"] for one in (before, after)] == [2, 1]
    assert [one["corrected"] for one in (before, after)] == [{"part": 0, "whole": 1}, {"part": 1, "whole": 1}]
    assert (after["open_reviews"], after["queue"]["queued"], after["quota"]) == (1, 1, None)
    assert after["last_mail_at"] > before["last_mail_at"]


def test_the_daily_counts_follow_every_change_as_a_fresh_count_would(office, db, mails):
    def check():
        kept = office.get("/overview")
        with db.transaction() as tx:
            tx.exec_driver_sql("SELECT count_days_afresh()")
        assert kept == office.get("/overview")
        return sum(kept["days"][-1]["replies"].values()), kept["corrected"]["whole"]

    (review,) = office.every("/reviews")
    office.post(f"/reviews/{review['id']}/resolve", {"decision": "ignore", "kind": "unrelated"})
    office.post(f"/jobs/{mails['booked']}/retry")
    office.work()
    assert check() == (3, 1)

    client = an_inquiry()["client_reference"]
    office.post(f"/clients/{client}/erasure", {"confirm": client})
    assert check() == (2, 0)


@pytest.mark.parametrize("more_settings", [{"trial_mode": True}])
def test_the_trials_figure_appears_with_the_first_decision(office, console):
    office.ask()
    office.read(a_statement())
    assert "accepted unchanged" not in console.get("/overview").raise_for_status().text

    (review,) = office.every("/reviews")
    office.post(f"/reviews/{review['id']}/resolve", {"decision": "book"})

    assert "1 of 1 that needed no person" in console.get("/overview").text


def test_bars_are_stacked_to_scale_under_a_round_number():
    counts = dict.fromkeys(Outcome, 0) | {Outcome.BOOKED: 100, Outcome.IGNORED: 50}

    chart = charts.stacked([Day(day=date(2026, 3, 1), replies=counts)])

    assert chart.ticks == [200, 150, 100, 50, 0]
    assert [(block.top, block.height) for block in chart.bars[0][1]] == [(50, 50), (25, 25)]


def test_an_empty_office_is_told_what_to_do_first(console):
    texts = {path: console.get(path).raise_for_status().text for path in PAGES}

    assert "Upload the inquiry list" in texts["/"]
    assert "No mail yet" in texts["/mail"]
    assert "LLM_PROVIDER" in texts["/documents"]
    assert "Erste Schritte" in console.get("/", headers={"Accept-Language": "de"}).text


def test_a_subject_and_a_query_stay_text(console, mails):
    for path in ("/mail", f'/mail?q=">{MARKUP}&kind=&outcome=', "/jobs", f"/jobs/{mails['waiting']}"):
        text = console.get(path).raise_for_status().text
        assert "&lt;img src=x" in text
        assert MARKUP not in text
    assert "First steps" not in console.get("/").raise_for_status().text


def test_only_an_administrator_is_offered_cancel_pause_and_bulk_retry(office, console, db):
    waiting, cancelled = office.receive(an_absence()), office.receive(an_absence())
    office.post(f"/jobs/{cancelled}/cancel")

    def offered(client):
        paths = (f"/jobs/{waiting}", f"/jobs/{cancelled}", "/jobs?status=cancelled&kind=reply")
        text = "".join(client.get(path).raise_for_status().text for path in paths)
        return set(
            re.findall(
                r'data-api="/api/v1/(?:jobs|kinds)/(?:[\w-]+/)?([a-z]+\??)[^"/]*" data-method="POST', text
            )
        )

    with closing(signed_in(office, add_user(db, "clerk", "caseworker").name)) as caseworker:
        assert offered(caseworker) == {"retry"}
    assert offered(console) == {"retry", "retry?", "cancel", "pause"}


def test_each_uploaded_letter_shows_what_became_of_it(page, office, complaints):
    office.ask()
    statement = a_statement()
    letters = {f"{MARKUP}.eml": statement, "again.eml": statement, "away.eml": an_absence(), "empty.pdf": b""}
    page.goto("/upload")

    page.locator("#letters input").set_input_files([a_file(*letter) for letter in letters.items()])

    fates = [f"{MARKUP}.eml", "handed in before", "Ignored", "The file is empty"]
    expect(page.locator("#letters li")).to_contain_text(fates, timeout=30_000)
    expect(page.locator("#letters li").first).to_contain_text("Booked", timeout=30_000)
    assert "422" in complaints.pop()


def test_a_list_is_stored_only_after_its_preview_and_its_columns_can_be_settled(page, office, complaints):
    page.goto("/upload")
    rows = b"id;Debtor;Klient;Balance\nQ-1;Imke Sandvoss;x;1.234\nQ-2;;x;\n"
    page.locator("#list [type=file]").set_input_files(a_file("list.csv", rows))
    expect(page.get_by_role("alert")).to_contain_text("could hold the same thing")
    assert "422" in complaints.pop()

    page.locator("[data-field=client_name]").select_option(label="Debtor")
    expect(page.locator("#refused tbody tr")).to_have_count(2)
    page.locator("[name=decimal]").select_option("comma")
    expect(page.locator("[data-count=created]")).to_have_text("1")
    assert office.every("/inquiries") == []
    page.get_by_role("button", name="Store the list").press("Enter")

    page.get_by_text("The list is stored.").wait_for()
    assert [(one["id"], one["amount"]) for one in office.every("/inquiries")] == [("Q-1", "1234.00")]


def test_read_again_books_a_reply_once(page, office):
    office.ask(an_inquiry())
    job_id = office.receive(a_statement())
    page.goto(f"/jobs/{job_id}")
    page.get_by_role("button", name="Run again").wait_for()
    page.goto("/mail")
    wait_for_focus(page.get_by_role("searchbox"))
    page.keyboard.type("sandvoss\n")
    page.wait_for_url("**/mail?q=sandvoss*")

    page.get_by_role("button", name="Read again").press("Enter")

    page.get_by_text("will be read again").wait_for()
    page.goto(f"/jobs/{job_id}")
    expect(page.locator("td .badge", has_text="Completed")).to_have_count(2)
    assert office.balances() == {"Q-1": ("1250.40", 1)}


class TestWithAModel:
    @pytest.fixture
    def more_settings(self):
        with LlmServer("openai") as server:
            server.answer = books.read_entries
            yield server.settings

    def test_typed_fields_become_the_columns_of_a_document(self, page, office):
        page.goto("/documents")
        page.locator("[name=file]").set_input_files(a_file("book.txt", books.text_book(1)))
        page.locator("[data-part=name]").focus()
        for typed in ("entry", "Number", "", "item", "", "", "note"):
            page.keyboard.type(typed)
            page.keyboard.press("Tab")
        page.get_by_role("button", name="Start extracting").press("Enter")

        expect(page.locator("tbody tr")).to_have_count(3, timeout=30_000)
        expect(page.locator("th")).to_have_text(["entry", "item", "note", "Page", "Quote"])
        page.get_by_role("button", name="Run again").wait_for()
        assert [(one["name"], one["records"]) for one in office.every("/documents")] == [("book.txt", 3)]
        assert office.get("/overview")["quota"]["tokens_today"]["used"] > 0
