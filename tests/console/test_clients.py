import csv
import io
import json
from contextlib import closing

from playwright.sync_api import expect

from tests.support.browser import a_file
from tests.support.casework import BRUNO, IMKE, ORVIK, TARN, a_balance, a_debt, a_reply
from tests.support.people import add_user, signed_in

DEBTS = [a_debt(1), a_debt(2, TARN), a_debt(3, ORVIK, currency="GBP"), a_debt(4, "<b>Lindow</b> Water")]


def test_from_the_inquiry_list_through_replies_to_a_schedule_whose_sums_are_right(page):
    page.goto("/upload")
    listed = json.dumps([*DEBTS, a_debt(5, client=BRUNO)]).encode()
    page.locator("#list [type=file]").set_input_files(a_file("list.json", listed))
    page.get_by_role("button", name="Store the list").click()
    page.get_by_text("The list is stored.").wait_for()
    mails = [
        a_balance(DEBTS[0], "EUR 1,250.40"),
        a_balance(DEBTS[0], "EUR 999.00", Date="1 Mar 2026 09:00 +0000"),
        a_balance(DEBTS[1], "EUR 300.10"),
        a_balance(DEBTS[2], "GBP 75.00"),
        a_balance(a_debt(5, client=BRUNO), "EUR 8,000.00"),
    ]
    page.locator("#letters input").set_input_files([a_file(f"{n}.eml", mail) for n, mail in enumerate(mails)])
    expect(page.locator("#letters li")).to_contain_text(["Booked"] * 5, timeout=30_000)

    page.get_by_role("link", name="Clients").click()
    page.get_by_role("link", name="Imke Sandvoss").click()
    expect(page.locator(".sum")).to_have_text(["1,550.50 EUR", "75.00 GBP"])
    page.get_by_role("link", name="1,250.40").click()
    expect(page.locator(":target")).to_be_in_viewport()
    expect(page.locator(".original p:has(:target)")).to_contain_text("outstanding is EUR 1,250.40")
    page.go_back()

    page.get_by_role("link", name="<b>Lindow</b> Water").click()
    page.locator("#entry").get_by_label("Total owed").fill("49,50")
    page.locator("#entry").get_by_label("Where it comes from").fill("Rang their helpline")
    page.get_by_role("button", name="Book", exact=True).click()
    expect(page.locator(".current")).to_have_text("49.50 EUR")
    page.locator("#history summary").click()
    page.locator("#history").get_by_label("Total owed").fill("449.50")
    page.get_by_label("What was wrong").fill("Misheard")
    page.get_by_role("button", name="Book the correction").click()
    expect(page.locator(".current")).to_have_text("449.50 EUR")

    page.get_by_role("link", name="Imke Sandvoss").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    page.get_by_role("link", name="Creditor schedule").click()

    expect(page.locator(".sum")).to_have_text(["2,000.00 EUR", "75.00 GBP"])
    expect(page.locator(".paper tbody tr").filter(has_text="Halden")).to_contain_text("62.52 %")
    rows = csv.DictReader(io.StringIO(download.value.path().read_text("utf-8-sig")))
    assert [(row["Total"], row["Currency"]) for row in rows][-2:] == [("2000.00", "EUR"), ("75.00", "GBP")]


def test_a_handover_is_followed_up_and_the_client_is_then_erased(page, office, complaints):
    office.ask(*DEBTS[:2])
    office.read(a_reply(DEBTS[0], "We have sold this account to Brack Capital Ltd."))

    page.goto("/clients/unanswered")
    expect(page.locator("tbody tr")).to_contain_text([TARN])
    page.get_by_role("link", name="Open tasks 1").click()
    page.get_by_role("link", name="Name the new holder").click()
    page.locator("#holder [name=creditor_name]").fill("Brack Capital Ltd")
    page.get_by_role("button", name="Hand it over").click()
    expect(page.locator("h1")).to_contain_text("Brack Capital Ltd")
    assert office.every("/tasks") == []

    page.get_by_role("link", name="Imke Sandvoss").click()
    page.get_by_text("Data protection").click()
    page.get_by_role("link", name="Erase this client").click()
    page.locator("#confirm").click()
    page.locator("#confirm").fill(BRUNO)
    page.keyboard.press("Enter")
    expect(page.locator(".refusal")).to_contain_text("not the client's reference")
    assert "422" in complaints.pop()
    page.locator("#confirm").fill(IMKE)
    page.keyboard.press("Enter")

    page.wait_for_url("**/clients")
    assert office.every("/inquiries") == office.every("/jobs") == []


def test_only_an_administrator_is_offered_an_erasure(office, console, db):
    office.ask(DEBTS[0])

    with closing(signed_in(office, add_user(db, "clerk", "caseworker").name)) as caseworker:
        pages = [one.get(f"/clients/file/{IMKE}").raise_for_status().text for one in (console, caseworker)]

    assert ["Erase this client" in page for page in pages] == [True, False]
