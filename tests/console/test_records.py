"""Clients, creditors and debts, as a caseworker keeps them in the browser."""

from playwright.sync_api import expect

from tests.support.casework import HALDEN, IMKE, TARN, a_balance, a_debt
from tests.support.office import a_mail

FILE = f"/clients/file/{IMKE}"


def unfold(page, selector):
    part = page.locator(selector)
    part.locator("summary").click()
    return part


def test_a_client_is_made_without_a_list_and_their_reference_is_then_taken(page, complaints):
    def add(name):
        page.goto("/clients")
        form = unfold(page, "#new")
        form.get_by_label("Our reference").fill(IMKE)
        form.get_by_label("Name").fill(name)
        form.get_by_label("Date of birth").fill("1984-03-09")
        form.get_by_label("Postal address").fill("Deichweg 4, 26122 Oldenburg")
        form.get_by_role("button", name="Add").click()

    add("Imke Sandvoss")

    expect(page.locator("h1")).to_contain_text("Imke Sandvoss")
    expect(page.get_by_text("born 9 Mar 1984 · Deichweg 4, 26122 Oldenburg")).to_be_visible()

    add("Bruno Käfernburg")

    expect(page.locator(".refusal")).to_contain_text("A client has this reference already")
    assert "409" in complaints.pop()
    page.reload()
    expect(page.locator("tbody tr")).to_contain_text(["Imke Sandvoss"])
    expect(page.locator("tbody tr")).to_have_count(1)


def test_a_corrected_name_shows_on_the_file_its_inquiries_and_the_schedule(page, office):
    office.ask(a_debt(1), a_debt(2, TARN))
    page.goto(FILE)

    form = unfold(page, "#person")
    form.get_by_label("Name").fill("Imke Sandvoß-Rehm")
    form.get_by_role("button", name="Save").click()

    expect(page.locator("h1")).to_contain_text("Imke Sandvoß-Rehm")
    expect(page.get_by_text("formerly Imke Sandvoss")).to_be_visible()
    assert [one["client_name"] for one in office.every("/inquiries")] == ["Imke Sandvoß-Rehm"] * 2
    page.get_by_role("link", name="Creditor schedule").click()
    expect(page.locator(".paper header")).to_contain_text("Imke Sandvoß-Rehm")


def test_a_possible_duplicate_is_merged_with_one_click_and_comes_back_when_undone(page, office):
    office.ask(a_debt(1))
    office.read(a_balance(a_debt(1), "EUR 1,250.40"))
    office.ask(a_debt(2, creditor_reference=""))
    page.goto("/clients/debt/Q-2")
    page.locator("#entry").get_by_label("Total owed").fill("1250.40")
    page.locator("#entry").get_by_label("Where it comes from").fill("Rang their helpline")
    page.get_by_role("button", name="Book", exact=True).click()
    expect(page.locator(".current")).to_have_text("1,250.40 EUR")
    page.goto(FILE)
    debts, question = page.locator(".debts tbody tr"), page.locator(".duplicate")
    marks = ["Possible duplicate of no. 2", "Possible duplicate of no. 1"]
    expect(debts).to_contain_text(marks)
    expect(page.locator("tfoot")).to_contain_text("Provisional")

    question.get_by_role("button", name="One debt").click()

    expect(debts).to_have_count(1)
    expect(debts).not_to_contain_text("Possible duplicate")
    expect(question).to_have_count(0)
    expect(page.locator(".sum")).to_have_text("1,250.40 EUR")
    expect(page.locator("tfoot")).not_to_contain_text("Provisional")

    unfold(page, "#changes").get_by_role("button", name="Undo").click()

    expect(debts).to_contain_text(marks)
    expect(question).to_be_visible()
    expect(page.locator(".sum")).to_have_text("2,500.80 EUR")
    expect(unfold(page, "#changes").get_by_text("undone by")).to_be_visible()


def test_a_letter_is_split_off_into_a_debt_of_its_own(page, office):
    first = a_debt(1)
    office.ask(first, a_debt(2, creditor_reference=first["creditor_reference"], sent_at="2026-03-01"))
    page.goto("/clients/debt/Q-1")

    unfold(page, "#letters").get_by_role("button", name="Split off").last.click()

    expect(page.locator("#letters summary")).to_have_text("Inquiries: Q-1")
    page.goto(FILE)
    expect(page.locator(".debts tbody tr")).to_have_count(2)
    expect(page.locator(".duplicate")).to_have_count(0)


def test_a_debt_is_described_for_the_schedule_and_a_detail_is_taken_back(page, office):
    office.ask(a_debt(1))
    page.goto("/clients/debt/Q-1")

    def save():
        with page.expect_event("load"):
            form.get_by_role("button", name="Save").click()

    form = unfold(page, "#court")
    form.get_by_label("Ground").fill("Electricity")
    form.get_by_label("Title").fill("Judgment of 4 May 2025")
    form.get_by_label("Disputed").select_option("yes")
    form.get_by_label("Interest until").fill("2026-01-31")
    save()
    page.goto(FILE)
    page.get_by_role("link", name="Creditor schedule").click()

    facts = page.locator(".paper").get_by_text("Electricity")
    expect(facts).to_have_text(
        "Electricity · Title: Judgment of 4 May 2025 · Disputed · Interest until 31 Jan 2026"
    )

    page.goto("/clients/debt/Q-1")
    unfold(page, "#court").get_by_label("Title").clear()
    form.get_by_label("Interest until").clear()
    save()
    page.goto(FILE)

    expect(page.locator(".debts").get_by_text("Electricity")).to_have_text("Electricity · Disputed")


def test_the_address_book_is_added_to_and_searched_and_its_addresses_reach_the_schedule(page, office):
    office.ask(a_debt(1), a_debt(2, TARN, representative="Lindow Collections"))
    page.goto("/clients")
    page.get_by_role("link", name="Address book").click()
    entries = page.locator("details.item")

    form = unfold(page, "#new")
    form.get_by_label("Name").fill("Brack Inkasso GmbH")
    form.get_by_role("button", name="Add").click()
    expect(entries).to_contain_text(["Brack Inkasso GmbH", HALDEN, "Lindow Collections", TARN])

    for words, address in (("halden", "1 Quay Street, Hull"), ("lindow", "7 Mill Lane, Leeds")):
        page.get_by_role("searchbox").fill(words)
        with page.expect_event("load"):
            page.keyboard.press("Enter")
        expect(entries).to_have_count(1)
        unfold(page, "details.item").get_by_label("Postal address").fill(address)
        entries.get_by_role("button", name="Save").click()
        expect(entries.locator("summary")).to_contain_text(address)

    page.goto(FILE)
    page.get_by_role("link", name="Creditor schedule").click()
    debts = page.locator(".paper tbody tr")
    expect(debts.filter(has_text=HALDEN)).to_contain_text("1 Quay Street, Hull")
    expect(debts.filter(has_text=TARN)).to_contain_text("Lindow Collections, 7 Mill Lane, Leeds")


def test_the_desk_makes_a_new_debt_from_a_letter_with_the_amount_as_corrected(page, office):
    office.ask(a_debt(1))
    text = "Imke Sandvoss\n\nThe total balance outstanding is EUR 410.00. Our reference: ZX-99881"
    office.read(a_mail(text, From="Brack Inkasso <post@brack.example>"))
    page.goto(f"/reviews/{office.every('/reviews')[0]['id']}")
    page.wait_for_selector("#proposal[data-ready]")

    new_debt = page.get_by_role("button", name="A debt that is on no list")
    new_debt.click()
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("dialog")).to_have_count(0)
    page.get_by_label("Total owed").fill("401.00")
    new_debt.click()
    page.keyboard.type("sandv")
    expect(page.locator("#clients option")).to_have_attribute("value", IMKE)
    page.get_by_role("dialog").get_by_label("Client").fill(IMKE)
    page.keyboard.press("Enter")

    expect(page.get_by_text("Nothing waits")).to_be_visible()
    page.goto(FILE)
    expect(page.locator(".debts tbody tr").filter(has_text="Brack Inkasso")).to_contain_text("ZX-99881")
    expect(page.locator(".sum")).to_have_text("401.00 EUR")
