"""The upload page says where each file stands now, and keeps the inquiry list out of the letters."""

import pytest
from playwright.sync_api import expect

from tests.replies.test_batches import EVICTION, INQUIRIES, hand_in, letter, pdf
from tests.support.browser import a_file, lose_the_next_answer
from tests.support.office import a_statement, an_inquiry

OUR_LIST = b"Anfrage-Nr;Klient;Gl\xe4ubiger;Betrag\nQ-1;Imke Sandvoss;Halden Energy Ltd;400,00\n"
THEIR_TABLE = b"Nr;Name;Kunden-Nr;Saldo\n1;Imke Sandvoss;HE-730001;400,00\n"


def drop(page, name, content):
    page.locator("#letters input").set_input_files(a_file(name, content))
    return page.locator("#letters li").last


def fate(console, job_id):
    return console.get("/upload/fates", params={"job": job_id}).raise_for_status().text


def test_a_waiting_letter_gives_its_reason_and_follows_a_colleagues_decision(page, office):
    mail = a_statement()
    page.goto("/upload")
    row = drop(page, "a.eml", mail)
    expect(row).to_contain_text("Waiting for review", timeout=30_000)
    [review] = office.every("/reviews")
    expect(row).to_contain_text(review["reading"]["reasons"][0])

    office.post(f"/reviews/{review['id']}/resolve", {"decision": "ignore"})

    expect(row).to_contain_text("Decided by a person")
    expect(row).not_to_contain_text(review["reading"]["reasons"][0])
    drop(page, "again.eml", mail)
    expect(page.locator("#letters li")).to_contain_text(["Decided by a person"] * 2)


def test_a_waiting_letter_shows_that_the_list_has_booked_it(page, office):
    page.goto("/upload")
    row = drop(page, "a.eml", a_statement())
    expect(row).to_contain_text("Waiting for review", timeout=30_000)

    office.ask(an_inquiry())

    expect(row).to_contain_text("Booked", timeout=30_000)


def test_a_file_of_several_letters_shows_what_became_of_each(office, console):
    office.ask(*INQUIRIES)

    shown = fate(console, hand_in(office, pdf(letter(1), EVICTION))["id"])

    [review] = office.every("/reviews")
    assert all(words in shown for words in ("Booked", "Waiting for review", review["reading"]["reasons"][0]))


def test_a_withdrawn_or_erased_letter_is_not_called_booked(office, console):
    office.ask()
    job_id = office.read(a_statement())["id"]
    office.post(f"/bookings/{office.get('/claims/Q-1/bookings')[0]['id']}/undo")
    assert "Booking withdrawn" in fate(console, job_id)

    office.post("/clients/AZ-4001/26/erasure", {"confirm": "AZ-4001/26"})

    assert "Erased or expired" in fate(console, job_id)


def test_the_list_among_the_letters_is_offered_for_import(page, office):
    page.goto("/upload")
    row = drop(page, "Anfragen.csv", OUR_LIST)

    row.get_by_role("button", name="Preview it as the inquiry list").click()
    page.get_by_role("button", name="Store the list").click()

    expect(row).to_contain_text("Stored as the inquiry list")
    assert ([one["id"] for one in office.every("/inquiries")], office.every("/jobs")) == (["Q-1"], [])


def test_an_agencys_table_that_looks_like_the_list_is_read_on_a_persons_word(page, office):
    page.goto("/upload")
    row = drop(page, "Bestand.csv", OUR_LIST)

    row.get_by_role("button", name="It is from a creditor").click()

    expect(row).to_contain_text("Waiting for review", timeout=30_000)
    assert office.every("/inquiries") == []


@pytest.mark.parametrize(
    ("name", "content", "unless_list"),
    [("saldo.csv", THEIR_TABLE, True), ("broken.xlsx", b"PK\x03\x04", True), ("list.csv", OUR_LIST, False)],
)
def test_any_other_table_is_taken_in_whole(office, name, content, unless_list):
    query = {"name": name, "unless_list": unless_list}

    job_id = office.request("POST", "/replies", params=query, content=content).json()["job_id"]

    assert office.request("GET", f"/replies/{job_id}/original").content == content


def test_an_upload_whose_answer_is_lost_is_not_called_refused(page, office, complaints):
    office.ask()
    page.goto("/upload")
    lose_the_next_answer(page, "**/replies?*")
    row = drop(page, "a.eml", a_statement())
    expect(row).to_contain_text("may or may not have arrived")
    assert "ERR_FAILED" in complaints.pop()

    row.get_by_role("button", name="Send it again").click()

    expect(row).to_contain_text("Booked", timeout=30_000)
    expect(row).not_to_contain_text("handed in before")
