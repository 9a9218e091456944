import pytest

from tests.support.office import a_mail, a_statement, an_inquiry, statement_text


@pytest.fixture(autouse=True)
def _an_open_inquiry(office):
    office.ask()


def test_a_statement_is_booked_with_its_evidence_stages_and_events(office):
    job = office.read(a_statement())

    assert (job["status"], job["attempts"], job["result"]["decision"]) == ("completed", 1, "book")
    assert [event["status"] for event in job["events"]] == ["received", "queued", "processing", "completed"]
    assert sorted(job["stages"], key=job["stages"].get) == [
        "parsed",
        "extracted",
        "matched",
        "booked",
        "notified",
    ]
    [entry] = office.get("/claims/Q-1/bookings")
    assert (entry["total"], entry["currency"], entry["job_id"]) == ("1250.40", "EUR", job["id"])
    assert any("1,250.40" in evidence["quote"] for evidence in entry["evidence"])


def test_an_out_of_office_note_is_not_a_creditor_reply(office):
    note = a_mail("I am out of the office until Monday.", "Automatic reply", Auto_Submitted="auto-replied")

    assert office.read(note)["status"] == "not_creditor_reply"
    assert office.every("/reviews") == []


def test_doubt_becomes_a_stored_review_with_its_reason(office):
    job = office.read(
        a_mail("Olaf Brandhorst, account 99-1234567: the total balance outstanding is EUR 80.00.")
    )

    [review] = office.every("/reviews")
    assert (job["status"], job["result"]["decision"]) == ("completed", "review")
    assert (review["job_id"], review["reading"]) == (job["id"], job["result"])
    assert "no_inquiry" in review["reading"]["doubts"]
    assert office.balances() == {}


def test_what_postgresql_cannot_store_does_not_fail_a_reply(office):
    payload = {"ticket_id": 1, "subject": "a\0b", "from_name": "\0", "body_text": statement_text(more="\0")}
    job_id = office.post_zendesk(payload).json()["job_id"]
    office.work()

    assert office.job(job_id)["result"]["decision"] == "book"


def test_a_zendesk_reply_whose_attachment_we_lack_goes_to_a_person(office):
    link = {"url": "file:///statement.pdf", "filename": "statement.pdf"}
    office.post_zendesk({"ticket_id": 1, "body_text": statement_text(), "attachments": [link]})
    office.work()

    assert office.balances() == {}
    assert len(office.every("/reviews")) == 1


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_the_latest_balance_wins_whatever_the_order_of_arrival(office, order):
    mails = [
        a_statement("100.00", Date="1 Mar 2026 09:00 +0000"),
        a_statement("90.00", Date="1 Apr 2026 09:00 +0000"),
    ]
    for position in order:
        office.read(mails[position])

    assert office.balances() == {"Q-1": ("90.00", 2)}


def test_on_equal_dates_the_mail_received_later_wins_even_if_it_is_read_first(office):
    first = office.receive(a_statement("100.00"))
    office.post(f"/jobs/{first}/cancel")
    office.read(a_statement("90.00"))
    office.post(f"/jobs/{first}/retry")
    office.work()

    assert office.balances() == {"Q-1": ("90.00", 2)}


def test_reading_again_books_nothing_twice(office):
    job = office.read(a_statement())

    office.post(f"/jobs/{job['id']}/retry")
    office.work()

    assert office.job(job["id"])["result"] == job["result"]
    assert office.balances() == {"Q-1": ("1250.40", 1)}


def test_a_copy_that_a_gateway_changed_books_nothing_twice(office):
    for footer in ("", "Scanned for viruses."):
        office.receive(a_statement(more=footer, Message_ID="<one@halden-energy.example>"))
    office.work()

    assert len(office.every("/jobs")) == 2
    assert office.balances() == {"Q-1": ("1250.40", 1)}


def test_a_second_reading_that_differs_goes_to_a_person_whose_decision_replaces_the_first(office):
    job = office.read(a_statement())
    office.ask(
        an_inquiry(client_name="Ute Marx", creditor_reference="X-1"),
        an_inquiry(2, creditor_reference="HE-730001"),
    )

    office.post(f"/jobs/{job['id']}/retry")
    office.work()

    [review] = office.every("/reviews")
    assert office.balances() == {"Q-1": ("1250.40", 1)}
    office.post(f"/reviews/{review['id']}/resolve", {"decision": "book"})
    assert office.balances() == {"Q-2": ("1250.40", 1)}


def test_a_changed_iban_goes_to_a_person_and_is_known_once_confirmed(office):
    old, new = "IBAN DE89 3704 0044 0532 0130 00", "IBAN GB29 NWBK 6016 1331 9268 19"
    office.read(a_statement("100.00", more=old))

    assert office.read(a_statement("90.00", more=new))["result"]["doubts"] == ["changed_iban"]
    assert office.balances() == {"Q-1": ("100.00", 1)}

    office.post(f"/reviews/{office.every('/reviews')[0]['id']}/resolve", {"decision": "book"})
    office.read(a_statement("80.00", more=new))
    assert office.balances() == {"Q-1": ("80.00", 3)}
