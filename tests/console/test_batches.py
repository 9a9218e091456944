"""A scan of several letters, as a caseworker meets it in the browser."""

import re

from playwright.sync_api import expect

from tests.replies.test_batches import EVICTION, INQUIRIES, hand_in, letter, pdf, totals, worked


def test_an_uploaded_scan_leads_to_its_letters(page, office):
    office.ask(*INQUIRIES)
    page.goto("/upload")
    scan = {"name": "post.pdf", "mimeType": "application/pdf", "buffer": pdf(letter(1), EVICTION)}
    page.locator("#letters input").set_input_files(scan)
    expect(page.locator("#letters li a")).to_have_attribute("href", re.compile("/jobs/"))

    worked(office, office.every("/jobs", kind="reply")[-1]["id"])

    expect(page.locator("#letters li")).to_contain_text("2 of 2 letters read")
    page.get_by_role("link", name="post.pdf").click()
    expect(page.locator("tbody tr")).to_contain_text(["Imke Sandvoss", "Urgent"])


def test_two_letters_are_joined_and_split_again_after_a_warning(page, office):
    office.ask(*INQUIRIES)
    file = hand_in(office, pdf(letter(1), letter(2)))["id"]
    warnings = []
    page.on("dialog", lambda dialog: warnings.append(dialog.message) or dialog.accept())
    page.goto(f"/mail/{file}")

    page.get_by_role("link", name="Page 2").click()
    page.get_by_role("button", name="Join to the letter before").click()
    expect(page.get_by_text("Its letters are being read.")).to_be_visible()
    worked(office, file)
    page.get_by_role("link", name="Pages 1 to 2").click()
    page.get_by_role("button", name="Split").click()
    expect(page.get_by_text("Its letters are being read.")).to_be_visible()
    worked(office, file)

    expect(page.locator("tbody tr")).to_contain_text(["Imke Sandvoss", "Olaf Brandhorst"])
    assert ["withdrawn" in one for one in warnings] == [True, True]
    assert totals(office) == {"Q-1": "100.00", "Q-2": "200.00"}
