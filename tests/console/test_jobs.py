"""The pages of jobs, documents and articles say what each is about, and what came of it."""

import re
import threading
from contextlib import closing
from pathlib import Path

import pytest
from playwright.sync_api import expect

from app.deliveries import mongodb, task_alert, zendesk_note
from app.deliveries.outbox import Outbox
from app.jobs.store.tables import jobs
from app.privacy import retention
from tests.articles.site import BEES, Site, a_page
from tests.documents import books
from tests.formats.builders import zipped
from tests.support.letters import OFFICE, Case
from tests.support.llm_server import LlmServer
from tests.support.office import a_statement
from tests.support.people import add_user, signed_in
from tests.support.waiting import until


def ended(office, job_id):
    until(lambda: office.job(job_id)["finished_at"])
    return job_id


def fact(page, name):
    return page.locator(f"dt:text-is('{name}') + dd")


def in_german(page):
    page.get_by_role("button", name="Deutsch").click()
    page.get_by_role("button", name="English").wait_for()


class TestDocuments:
    @pytest.fixture
    def model(self):
        with LlmServer("openai") as server:
            server.answer = books.read_entries
            yield server

    @pytest.fixture
    def more_settings(self, model):
        return model.settings

    def test_one_with_a_gap_is_partly_read_wherever_it_is_shown(self, page, office):
        packed = zipped({"good.txt": b"Entry 1: soap.", "bad.pdf": b"%PDF-1.7 cut"})
        job_id = ended(office, books.submit(office, packed, name="ledger.zip"))

        for path in ("/documents", "/jobs", f"/jobs/{job_id}", f"/documents/{job_id}"):
            page.goto(path)
            expect(page.get_by_text("Partly read")).to_be_visible()
        in_german(page)
        with page.expect_download() as download:
            page.get_by_role("link", name="CSV").click()

        heading, record = Path(download.value.path()).read_text("utf-8-sig").splitlines()
        assert heading.endswith(";Nicht gelesen")
        assert record.startswith("1;soap;") and record.endswith("bad.pdf")

    def test_one_whose_parts_are_running_is_being_read(self, page, office, model):
        asked, go_on = threading.Event(), threading.Event()

        def answer(call):
            asked.set()
            go_on.wait(60)
            return books.read_entries(call)

        model.answer = answer
        job_id = books.submit(office, books.text_book(1))
        assert asked.wait(60)

        for path in ("/documents", "/jobs", f"/jobs/{job_id}", f"/documents/{job_id}"):
            page.goto(path)
            expect(page.get_by_text("Being read")).to_be_visible()
        go_on.set()
        expect(page.get_by_text("Completed")).to_be_visible()

    def test_a_pause_and_an_early_end_are_told(self, console, office):
        job_id = books.submit(office, books.text_book(1))
        office.post("/kinds/document/pause")

        for path in ("/documents", f"/jobs/{job_id}", f"/documents/{job_id}"):
            assert "has paused this kind of job" in console.get(path).text
        office.post(f"/jobs/{job_id}/cancel")
        assert "stopped before the end" in console.get(f"/documents/{job_id}").text


class TestArticles:
    @pytest.fixture
    def more_settings(self):
        return {"crawl_allow_private": True, "crawl_gap_seconds": 0, "crawl_cache_seconds": 0}

    def test_an_edit_past_the_limit_keeps_the_summary_and_the_job_says_why(self, page, office, db):
        office.request("PUT", "/publishers/127.0.0.1", json={"monthly_articles": 1}).raise_for_status()
        with Site() as publisher:
            url = publisher.serve(
                "/bees", a_page(), a_page(f"{BEES}\nA correction: it is fifteen kilograms.")
            )
            first, _ = (ended(office, office.post("/articles", {"url": url})["job_id"]) for _ in range(2))
        reason = "reached its limit of 1 articles a month"

        page.goto("/jobs?status=skipped")
        expect(page.locator("#jobs tbody tr")).to_contain_text(reason)
        page.get_by_role("link", name="Bees in winter").click()
        expect(page.locator(".notice")).to_contain_text(reason)
        fact(page, "Article").get_by_role("link", name=url).click()
        expect(page.get_by_text(office.job(first)["result"]["summary"]).first).to_be_visible()
        expect(page.get_by_text("Of an earlier text")).to_be_visible()
        in_german(page)
        expect(page.get_by_text("Grenze von 1 Artikeln")).to_be_visible()
        page.goto("/articles")
        expect(page.locator("tbody .badge")).to_have_text(["Zu einem früheren Text", "Übersprungen"])

        with closing(signed_in(office, add_user(db, "clerk", "caseworker").name)) as caseworker:
            terms = caseworker.get("/articles/publishers").text
        assert "Limit reached" in terms
        assert len(re.findall(r"<input[^>]* disabled", terms)) == 3


class TestDeliveries:
    @pytest.fixture
    def more_settings(self, smtp, callback):
        return smtp.settings | OFFICE | callback.settings | {"booking_notices": "each"}

    def test_a_letter_names_its_creditor_and_client_and_why_it_was_not_sent_again(self, page, office, smtp):
        case = Case(office, smtp)
        case.owes()
        [letter] = case.release(case.draft())
        office.post(f"/jobs/{ended(office, letter['job_id'])}/retry")
        ended(office, letter["job_id"])

        page.goto("/jobs")
        expect(page.locator("#jobs tbody tr")).to_contain_text("Letter to a creditor")
        page.get_by_role("link", name=f"Claim request: {letter['recipient']} · Imke Sandvoss").click()

        expect(page.locator(".notice")).to_contain_text("has been sent, cancelled or erased")
        expect(fact(page, "Letter")).to_contain_text("Sent")
        fact(page, "Letter").get_by_role("link").click()
        page.wait_for_url(f"**/clients/letter/{letter['id']}")

    def test_each_destination_names_what_it_tells(self, page, office, queue, settings):
        office.post("/kinds/delivery/pause")
        office.ask()
        reply = queue.get(ended(office, office.receive(a_statement(subject="<b>Balance</b>")))).id
        outbox = Outbox(settings)
        queue.do(zendesk_note.booked, outbox, "4711", reply, ["EUR 1,250.40"])
        queue.do(outbox.add, "mongodb", {"inquiry_id": "Q-1", "balance": {}})
        queue.do(mongodb.queue_erasure, ["Q-9"], 1, is_under_way=False)
        queue.do(outbox.alert_hold, "The key is refused.")
        queue.do(
            task_alert.add, outbox, task_alert.Alert(reply, task_alert.OVERDUE, "Late", "", [], "", {}, None)
        )

        page.goto("/jobs?kind=delivery")

        rows = page.locator("#jobs tbody tr")
        told = zip(
            rows.locator("a").all_inner_texts(), rows.locator("td.tight").all_inner_texts(), strict=True
        )
        assert set(told) == {
            ("A reply was booked: <b>Balance</b>", "Notice by mail"),
            ("New booking: Imke Sandvoss · Halden Energy Ltd", "Callback to another system"),
            ("<b>Balance</b>", "Note in Zendesk"),
            ("Imke Sandvoss · Halden Energy Ltd", "Copy in MongoDB"),
            ("Erasure of copies", "Copy in MongoDB"),
            ("Jobs are on hold: The key is refused.", "Notice by mail"),
            ("A deadline has passed: <b>Balance</b>", "Notice by mail"),
        }
        rows.filter(has_text="Note in Zendesk").get_by_role("link").click()
        expect(fact(page, "Zendesk ticket")).to_have_text("4711")
        fact(page, "Concerns").get_by_role("link").click()
        page.wait_for_url(f"**/jobs/{reply}")

    def test_a_skipped_notice_leads_to_the_mail_that_told_it(self, console, office, queue, settings):
        for line in ("one", "two"):
            queue.do(Outbox(settings).review_waits, "Unsure", line)
        office.work()
        job_of = {job["status"]: job["id"] for job in office.every("/jobs")}

        skipped = console.get(f"/jobs/{job_of['skipped']}").text

        assert "Another mail has taken this notice along." in skipped
        assert f'href="/jobs/{job_of["completed"]}"' in skipped
        assert "(and 1 more)" in console.get(f"/jobs/{job_of['completed']}").text

    def test_an_expired_delivery_still_names_its_destination(self, console, office, db, settings):
        office.ask()
        office.read(a_statement())
        with db.transaction() as tx:
            tx.execute(jobs.update().where(jobs.c.kind == "delivery").values(finished_at="2001-01-01"))
        retention.expire(db, settings)

        pages = [console.get(f"/jobs/{job['id']}").text for job in office.every("/jobs", kind="delivery")]

        assert ["content has been removed" in text for text in pages] == [True, True]
        assert "Callback to another system" in console.get("/jobs").text


def test_a_skipped_reply_names_its_ticket_and_offers_no_mail(console, office):
    comment = {"ticket_id": 4711, "comment_id": 1, "body_text": "Thank you.", "is_staff": True}
    job_id = office.post_zendesk(comment).json()["job_id"]
    office.work()

    text = console.get(f"/jobs/{job_id}").text

    assert "Zendesk ticket 4711" in text
    assert "The office wrote this" in text
    assert "Show the mail" not in text


def test_a_job_of_an_offices_own_kind_may_have_any_payload(console, queue):
    job_id = queue.add("invoice", {"job_id": "no uuid", "letter_id": 7, "notice_id": "x", "name": "March"})

    assert "March" in console.get(f"/jobs/{job_id}").raise_for_status().text
