"""The same letter by a second route, and letters that are older than they look."""

import pytest

from tests.formats import builders as build
from tests.replies.test_batches import hand_in, letter, pdf
from tests.support.office import a_statement, an_inquiry, statement_text

UNDATED = letter(1, "598.00").replace("14 December 2026\n", "")


@pytest.fixture(autouse=True)
def _an_open_inquiry(office):
    office.ask(an_inquiry(sent_at="2026-03-01"))


def correct(office, total):
    [entry] = office.get("/claims/Q-1/bookings")
    office.post(f"/bookings/{entry['id']}/correct", {"total": total, "why": "as told on the phone"})


def by_zendesk(office, text):
    job_id = office.post_zendesk({"ticket_id": 7, "body_text": text}).json()["job_id"]
    office.work()
    return office.job(job_id)


def test_a_mail_that_also_comes_as_a_ticket_undoes_no_correction(office):
    first = office.read(a_statement())
    correct(office, "1200.00")

    copy = by_zendesk(office, statement_text())

    assert (copy["result"]["copy_of"], office.balances()) == (first["id"], {"Q-1": ("1200.00", 2)})


def test_an_attached_letter_that_is_also_uploaded_books_once(office):
    first = office.read(
        build.mail("Please see attached.", {"a.pdf": pdf(letter(1))}, From="a@halden-energy.example")
    )

    copy = hand_in(office, pdf(letter(1)))

    assert (copy["result"]["copy_of"], office.balances()) == (first["id"], {"Q-1": ("100.00", 1)})


def test_the_same_words_under_a_later_date_may_be_a_copy_of_what_was_corrected(office):
    office.read(a_statement())
    correct(office, "1200.00")

    later = office.read(a_statement(Date="Thu, 12 Mar 2026 09:00:00 +0100"))

    assert (later["result"]["doubts"], office.balances()) == (["may_be_a_copy"], {"Q-1": ("1200.00", 2)})


def test_a_new_letter_after_a_correction_is_booked(office):
    office.read(a_statement())
    correct(office, "1200.00")

    hand_in(office, pdf(letter(1, "1,250.40")))

    assert office.balances() == {"Q-1": ("1250.40", 3)}


def test_an_old_letter_is_history_and_answers_no_inquiry(office):
    hand_in(office, pdf(letter(1, "598.00").replace("2026", "2023")))
    assert [one["inquiry_id"] for one in office.every("/reminders")] == ["Q-1"]

    office.read(a_statement())
    hand_in(office, pdf(letter(1, "410.00").replace("2026", "2024")))

    entries = [(one["total"], one["as_of"], one["is_history"]) for one in office.get("/claims/Q-1/bookings")]
    assert entries[1:] == [("410.00", "2024-12-14", True), ("598.00", "2023-12-14", True)]
    assert office.balances() == {"Q-1": ("1250.40", 3)}


@pytest.mark.parametrize(
    "content",
    [
        pdf(UNDATED),
        UNDATED.encode(),
        build.mail("Scan", {"a.pdf": pdf(UNDATED)}, From="s@o.example", To="i@o.example"),
    ],
    ids=["pdf", "text", "from the scanner"],
)
def test_a_bare_letter_with_no_date_replaces_no_balance(office, content):
    office.read(a_statement())

    assert hand_in(office, content)["result"]["doubts"] == ["undated"]
    assert office.balances() == {"Q-1": ("1250.40", 1)}


def test_a_bare_letter_with_no_date_is_booked_where_nothing_is(office):
    hand_in(office, pdf(UNDATED))

    assert office.balances() == {"Q-1": ("598.00", 1)}
