"""A new client with twelve creditors, from an empty file to the schedule, over real SMTP and IMAP servers."""

import re
from random import Random

import pytest
from playwright.sync_api import expect

from app.intake import watches
from app.jobs.broker import connect
from app.jobs.shutdown import Shutdown
from app.local.demo import creditors
from app.local.demo.creditors import CLIENT
from tests.support.dovecot import IS_INSTALLED, PASSWORDS, Dovecot
from tests.support.extra_servers import need
from tests.support.letters import OFFICE, a_pdf, pages_of
from tests.support.waiting import until
from training import printing

EVERY = creditors.every()
[ON_PAPER], AGENCY = ([one for one in EVERY if one.habit == habit] for habit in ("paper", "agency"))


@pytest.fixture
def dovecot():
    need("Dovecot", IS_INSTALLED)
    with Dovecot() as server:
        yield server


@pytest.fixture
def more_settings(smtp, dovecot):
    mailbox = {"imap_host": "127.0.0.1", "imap_port": dovecot.tls_port, "imap_ca_file": dovecot.certificate}
    login = {"imap_user": "office", "imap_password": PASSWORDS["office"], "imap_poll_seconds": 0.2}
    return smtp.settings | OFFICE | mailbox | login | {"reminder_after_days": 0}


@pytest.fixture
def watched_mailbox(settings):
    shutdown = Shutdown(5)
    watches.start(settings, connect(settings), shutdown)
    yield
    shutdown.run()


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name).click()


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("link", name=name, exact=True).click()
    return download.value.path().read_bytes()


def open_a_file(page):
    page.goto("/clients/stationery")
    page.get_by_label("Postal address").fill("Marktgasse 4\n34117 Kassel")
    with page.expect_navigation():
        page.locator("#letterhead").get_by_role("button", name="Save").click()

    page.goto("/clients")
    page.get_by_text("Add a client").click()
    for name, value in CLIENT.items():
        page.locator(f"#new [name={name}]").fill(value)
    press(page, "Add")
    page.get_by_text("Signed authority").click()
    page.get_by_label("A PDF, a scan or a photo").set_input_files(
        {"name": "signed.pdf", "mimeType": "application/pdf", "buffer": a_pdf()}
    )
    press(page, "Store it")

    for one in EVERY:
        whom = {"creditor_name": one.name, "creditor_email": one.email, "representative": one.representative}
        for name, value in (
            whom | {"creditor_reference": one.reference, "address": one.address, "currency": "EUR"}
        ).items():
            page.locator(f"#new-debt [name={name}]").fill(value)
        with page.expect_navigation():
            page.locator("#new-debt").get_by_role("button").click()


def release(page, smtp, by_mail):
    """The mails that arrive, each with its creditor."""
    before = len(smtp.letters)
    press(page, "Release the ticked letters")
    until(lambda: len(smtp.letters) == before + by_mail)
    return {creditors.addressee_of(mail, EVERY): mail for mail in smtp.letters[before:]}


def answer_by_post(page, settings, text):
    """The office prints and posts its letter, and scans what comes back."""
    first_page = pages_of(downloaded(page, "PDF for one side"))[0]
    assert ON_PAPER.name in first_page
    press(page, "They are in the post")
    letter = creditors.on_paper(
        ON_PAPER, re.search(r"SR-\S+", first_page)[0], f"{settings.today():%d.%m.%Y}", text
    )
    page.goto("/upload")
    scan = {"name": "scan.pdf", "mimeType": "application/pdf", "buffer": printing.scanned(letter, Random(3))}
    with page.expect_response(re.compile("/api/v1/replies")):
        page.locator("input[type=file]").first.set_input_files(scan)


@pytest.mark.timeout(400)
def test_a_case_goes_from_an_empty_file_to_a_tallied_plan_and_its_schedule(
    page, office, settings, smtp, dovecot, watched_mailbox
):
    def once(counted, count):
        until(lambda: sum(map(counted, office.get(f"/clients/{CLIENT['reference']}")["debts"])) == count, 120)
        page.goto(file)

    open_a_file(page)
    file, stage = page.url, page.locator("#progress [aria-current]")

    press(page, "Draft the claim requests")
    expect(page.locator("article.draft")).to_have_count(12)
    with page.expect_navigation():
        page.get_by_role("link", name="Edit").first.click()
    page.get_by_label("Text").fill(
        page.get_by_label("Text").input_value() + "\n\nPS: Wir sind ab Montag erreichbar."
    )
    press(page, "Save")
    assert smtp.letters == []
    requests = release(page, smtp, 11)
    assert sum("ab Montag" in mail.get_body().get_content() for mail in requests.values()) == 1
    answer_by_post(page, settings, ON_PAPER.statement)
    for_both = "\n\n".join(
        f"{CLIENT['name']}, Aktenzeichen {one.reference} ({one.name})\n"
        f"Die Gesamtforderung beträgt {str(one.total).replace('.', ',')} EUR."
        for one in AGENCY
    )
    dovecot.deliver(
        *(creditors.reply(mail, one.statement) for one, mail in requests.items() if not one.habit),
        creditors.reply(requests[AGENCY[0]], for_both),
    )
    once(lambda debt: debt["total"] is not None, 11)
    expect(stage).to_have_text("Asked")
    expect(page.locator(".follow-up")).to_have_count(2)  # The agency gave no parts.

    page.goto("/clients/unanswered")
    press(page, "Draft the reminders")
    [(late, reminder)] = release(page, smtp, 1).items()
    dovecot.deliver(creditors.reply(reminder, late.statement))
    once(lambda debt: debt["total"] is not None, 12)
    expect(stage).to_have_text("Answered")
    expect(page.locator("td.sum")).to_have_text(f"{sum(one.total for one in EVERY):,} EUR")

    page.get_by_role("link", name="Plan", exact=True).click()
    page.get_by_label("Amount").fill("150")
    press(page, "Work out the shares")
    expect(page.locator("#plan tfoot")).to_contain_text("5,400.00 EUR")
    press(page, "Draft the offers")
    offers = release(page, smtp, 11)
    answer_by_post(page, settings, ON_PAPER.acceptance)
    said = {one: one.refusal if one in AGENCY else one.acceptance for one in offers if one is not late}
    dovecot.deliver(*(creditors.reply(offers[one], text) for one, text in said.items()))
    once(lambda debt: debt["answer"] != "silent", 11)

    expect(stage).to_have_text("Not achieved")
    expect(page.locator("#tally tr", has_text="Accepted").first.locator("td").nth(1)).to_have_text("9")
    expect(page.locator("#in-court")).to_contain_text("10 of 12 would count as consenting")
    page.get_by_role("link", name="Creditor schedule").click()
    sheets = " ".join(" ".join(pages_of(downloaded(page, "PDF"))).split())
    assert [one.name for one in EVERY if sheets.count(one.name) < 2] == []
    assert office.get("/reviews")["items"] == []
