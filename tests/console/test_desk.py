"""The review desk in a real browser."""

import io
from email import message_from_bytes, policy

import pytest
from PIL import Image, ImageDraw, ImageFont
from playwright.sync_api import expect

from tests.support.browser import wait_for_focus
from tests.support.office import a_mail, a_statement, an_inquiry


def from_the_agency(total, reference="HR-55120"):
    text = f"Our ref: {reference}\n\nThe total balance outstanding is EUR {total}. We take EUR 20.00 a month."
    return a_mail(text, "Your client", From="post@harrow.example")


@pytest.fixture
def more_settings():
    return {"poll_interval_seconds": 0.1}


def open_the_oldest(page):
    page.goto("/reviews")
    wait_for_focus(page.get_by_role("link", name="Start with the oldest"))
    page.keyboard.press("Enter")
    page.wait_for_selector("#proposal[data-ready]")


def test_a_review_is_resolved_by_keyboard_the_next_reply_books_itself_and_undo_forgets(page, office, receive):
    assert office.job(receive(from_the_agency("410.00")))["result"]["doubts"] == ["no_inquiry"]
    open_the_oldest(page)
    expect(page.locator(".evidence.total").first).to_contain_text("total balance")

    page.keyboard.type("/sandv")
    page.keyboard.press("Enter")
    expect(page.get_by_role("radio")).to_be_checked()
    page.keyboard.press("Enter")

    expect(page.get_by_text("Nothing waits")).to_be_visible()
    assert office.balances() == {"Q-1": ("410.00", 1)}
    assert office.job(receive(from_the_agency("390.00")))["result"]["decision"] == "book"
    assert office.balances() == {"Q-1": ("390.00", 2)}

    expect(page.get_by_role("button", name="Undo")).to_be_visible()
    page.once("dialog", lambda dialog: dialog.accept())
    page.keyboard.press("u")

    page.wait_for_selector("#proposal[data-ready]")
    assert [entry["kind"] for entry in office.get("/claims/Q-1/bookings")].count(None) == 1
    assert office.every("/learned") == []
    assert office.job(receive(from_the_agency("370.00")))["result"]["doubts"] == ["no_inquiry"]


def test_an_amount_is_clicked_in_the_original_or_typed_in_either_form(page, office, receive):
    receive(a_mail("Imke Sandvoss, HE-730001\n\nThe balance is EUR 1,200.00. The balance is EUR 1,310.50."))
    open_the_oldest(page)
    total = page.get_by_label("Total owed")

    for typed, meant in [
        ("1.234,5", "1,234.50"),
        ("1,234", "1,234.00"),
        ("€ 1'234.–", "1,234.00"),
        ("7,05 EUR", "7.05"),
    ]:
        total.fill(typed)
        total.blur()
        expect(total).to_have_value(meant)
    total.fill("£50")
    expect(page.get_by_label("Currency")).to_have_value("GBP")
    for unclear in ("1.523,305", "1.523.30", "12.3.4"):
        total.fill(unclear)
        total.blur()
        expect(total).to_have_value(unclear)
    total.press("Enter")
    expect(page.locator(".refusal")).to_contain_text("Type an amount")
    page.get_by_role("button", name="EUR 1,200.00").click()
    page.keyboard.press("Enter")

    expect(page.get_by_text("Nothing waits")).to_be_visible()
    [entry] = office.get("/claims/Q-1/bookings")
    assert (entry["total"], entry["booked_by"] != "api") == ("1200.00", True)
    assert "1,200.00" in entry["evidence"][0]["quote"]


def test_an_automatic_booking_is_corrected_from_its_page(page, office, receive):
    receive(a_statement("100.00"))
    [automatic] = office.get("/claims/Q-1/bookings")
    page.goto(f"/mail/{automatic['job_id']}")

    page.get_by_role("button", name="Correct").click()
    page.wait_for_selector("#proposal[data-ready]")
    page.keyboard.type("t90\n")

    expect(page.get_by_role("status")).to_contain_text("90.00 EUR")
    assert office.balances()["Q-1"][0] == "90.00"
    assert {entry["replaces"] for entry in office.get("/claims/Q-1/bookings")} == {None, automatic["id"]}


def test_one_key_postpones_or_ignores_and_opens_the_next(page, office, receive):
    for total in ("1.00", "2.00"):
        receive(from_the_agency(total))
    open_the_oldest(page)

    page.keyboard.press("p")
    expect(page.get_by_label("Total owed")).to_have_value("2.00")
    page.wait_for_selector("#proposal[data-ready]")
    page.keyboard.press("i")

    expect(page.get_by_text("Nothing waits")).to_be_visible()
    assert [len(office.every("/reviews", status=status)) for status in ("postponed", "resolved")] == [1, 1]


def test_the_second_person_is_told_and_books_nothing(page, office, receive, complaints):
    receive(a_statement(more="The balance is EUR 5.00."))
    open_the_oldest(page)
    office.post(f"/reviews/{office.every('/reviews')[0]['id']}/resolve", {"decision": "ignore"})

    page.keyboard.press("Enter")

    expect(page.get_by_role("status")).to_contain_text("Someone else")
    assert "409" in complaints.pop()
    assert office.balances() == {}


def test_a_creditors_html_neither_runs_nor_loads_anything(page, receive):
    mail = message_from_bytes(a_mail("", "<img src=x onerror=alert(1)>"), policy=policy.default)
    html = "<p>&lt;b&gt;Hello</p><script>document.title = 'ran'</script><img src='http://127.0.0.1:9/pixel'>"
    mail.set_content(html, subtype="html")
    receive(mail.as_bytes())

    open_the_oldest(page)

    expect(page.locator("#original")).to_contain_text("<b>Hello")
    assert (page.title(), page.locator("#original img").count()) == ("Review · Sortroom", 0)


def test_an_attachment_is_a_page_image_with_the_evidence_where_it_stands(page, office, receive):
    letter = io.BytesIO()
    scan = Image.new("L", (1240, 1754), "white")
    for y, line in (
        (200, "Dear Sirs, we write about the account of your client."),
        (900, "The total balance is EUR 812.40."),
    ):
        ImageDraw.Draw(scan).text((120, y), line, font=ImageFont.load_default(34))
    scan.save(letter, "PNG", dpi=(150, 150))
    mail = message_from_bytes(a_mail("See the letter."), policy=policy.default)
    mail.add_attachment(letter.getvalue(), "image", "png", filename="scan.png")
    receive(mail.as_bytes())

    open_the_oldest(page)

    page.wait_for_load_state()
    sheet, mark = page.locator(".drawn img").bounding_box(), page.locator("rect.amount.total").bounding_box()
    assert (mark["y"] + mark["height"] / 2 - sheet["y"]) / sheet["height"] == pytest.approx(
        920 / 1754, abs=0.02
    )


def test_each_account_gets_its_own_kind_and_the_deciding_sentence_is_marked(page, office, receive):
    office.ask(*(an_inquiry(number, letter="settlement_offer") for number in (1, 2)))
    receive(a_mail("HE-730001: We accept your offer.\n\nHE-730002: We can accept 60% of the balance."))
    open_the_oldest(page)
    expect(page.locator(".evidence.stop")).to_contain_text("60% of the balance")

    page.get_by_label("The mail says").nth(1).select_option("settlement_declined")
    page.get_by_role("button", name="Book").click()

    expect(page.get_by_text("Nothing waits")).to_be_visible()
    kinds = [office.get(f"/claims/Q-{number}/bookings")[0]["kind"] for number in (1, 2)]
    assert kinds == ["settlement_accepted", "settlement_declined"]


@pytest.mark.parametrize("more_settings", [{"poll_interval_seconds": 0.1, "spot_check_share": 1}])
def test_spot_checks_are_confirmed_or_left_by_a_key_and_withdrawn_only_after_a_question(
    page, office, receive
):
    for total in ("100.00", "200.00", "300.00"):
        receive(a_statement(total))
    page.goto("/reviews?status=spot_check")
    page.get_by_role("link", name="Start with the oldest").click()

    for key, left in (("Enter", 2), ("i", 1)):
        page.wait_for_selector("#proposal[data-ready]")
        page.keyboard.press(key)
        expect(page.get_by_text(f"{left} open")).to_be_visible()
    assert office.balances() == {"Q-1": ("300.00", 3)}

    questions = []
    page.once("dialog", lambda dialog: (questions.append(dialog.message), dialog.accept()))
    page.wait_for_selector("#proposal[data-ready]")
    page.get_by_role("button", name="Withdraw").click()
    expect(page.get_by_text("Nothing waits")).to_be_visible()
    assert ("withdraws" in questions[0], office.balances()["Q-1"][0]) == (True, "200.00")

    page.goto("/overview")
    expect(page.get_by_text("1 of 2. Very likely between 9.5% and 90.5% of all.")).to_be_visible()
