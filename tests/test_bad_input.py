"""Awkward values get an answer that says what is wrong. `benchmarks.fuzz` searches for more."""

import pytest

from tests.support import edges
from tests.support.casework import IMKE, TARN, a_debt, an_offer
from tests.support.office import a_statement, an_inquiry, statement_text


@pytest.fixture
def more_settings():
    """So that documents are accepted. No worker runs once there is one."""
    model = {"llm_provider": "openai", "llm_model": "none", "openai_api_key": "none", "llm_reads": "none"}
    return model | {"openai_base_url": "http://127.0.0.1:9"}


def test_no_field_of_any_route_trips_over_what_a_database_cannot_store(office):
    description, known = office.client.get("/openapi.json").json(), edges.seed(office)
    # A password is left out: hashing it takes longer than all the rest.
    sound = [one for one in edges.calls(description, known) if "password" not in str(one)]

    spoilt = [call for one in sound for call in one.spoilt(["\0\ud800"])]
    statuses = {str(call): call.send(office.client, office.auth).status_code for call in spoilt}

    assert {call: status for call, status in statuses.items() if status >= 500} == {}
    assert len(statuses) > 200


def test_half_a_character_is_refused_and_a_whole_one_is_not(office):
    def enter(why):
        body = edges.Call("POST", "/api/v1/claims/Q-1/bookings", body={"total": "1", "iban": None} | why)
        return body.send(office.client, office.auth)

    office.ask()

    assert "half of a character" in enter({"why": "by phone", "iban": "\ud83d"}).json()["detail"]
    assert enter({"why": "by phone 📞"}).json()["why"] == "by phone 📞"


def test_a_ticket_that_was_cut_inside_an_emoji_is_booked(office):
    office.ask()
    ticket = {"ticket_id": 1, "from_email": an_inquiry()["creditor_email"]}

    office.post_zendesk(ticket | {"body_text": statement_text(more="Kind regards \ud83d")}).raise_for_status()
    office.work()

    assert office.balances() == {"Q-1": ("1250.40", 1)}


def test_a_made_up_currency_is_refused_from_a_person_and_in_a_list(office):
    report = office.post("/inquiries", [an_inquiry(1, currency="isk"), an_inquiry(2, currency="XYZ")])
    entry = {"total": "5.00", "why": "by phone"}

    refusal = office.request("POST", "/claims/Q-1/bookings", json=entry | {"currency": "XYZ"})

    assert ["is no currency" in row["reason"] for row in report["refused"]] == [True]
    assert (refusal.status_code, refusal.json()["detail"][:9]) == (422, "currency:")
    assert office.post("/claims/Q-1/bookings", entry)["currency"] == "ISK"


def test_the_description_knows_of_downloads_and_of_bodies_that_cannot_be_parsed(office):
    paths = office.client.get("/openapi.json").json()["paths"]
    broken = edges.Call("POST", "/api/v1/replies", body=b"x", media_type="multipart/form-data")

    status = broken.send(office.client, office.auth).status_code

    assert str(status) in paths["/api/v1/replies"]["post"]["responses"]
    assert "content" in paths["/api/v1/clients/{client}/data"]["get"]["responses"]["200"]


def test_a_mail_from_the_future_does_not_freeze_the_balance(office):
    office.ask()
    ahead = {"more": "Balance as of 1 March 2099", "Date": "Tue, 10 Mar 2099 09:00:00 +0100"}
    office.read(a_statement("900.00", **ahead))
    assert office.balances() == {"Q-1": ("900.00", 1)}

    office.read(a_statement("800.00", Date=None))

    assert office.balances() == {"Q-1": ("800.00", 2)}


def test_a_file_opens_though_its_sum_has_more_digits_than_an_amount_may(office):
    office.ask(a_debt(1), a_debt(2, TARN), an_offer(3, a_debt(1)))
    for inquiry_id in ("Q-1", "Q-2"):
        office.post(f"/claims/{inquiry_id}/bookings", {"total": "999999999999.99", "why": "a slip"})

    file = office.get(f"/clients/{IMKE}")

    assert file["sums"][0]["total"] == file["tally"]["whole"]["sums"]["EUR"] == "1999999999999.98"


def test_a_long_run_of_digits_does_not_hold_up_the_worker(office):
    assert office.read(a_statement(more="1" * 250_000))["status"] == "completed"
