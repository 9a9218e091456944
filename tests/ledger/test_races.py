"""An import gives an inquiry's id to another client while its reply is on the way to being booked."""

from datetime import UTC, datetime

import pytest

from app.replies import lookup
from tests.support.office import a_statement, an_inquiry

SOMEONE_ELSE = an_inquiry(client_name="Ute Marx", client_reference="AZ-9/26", creditor_reference="X-551100")


@pytest.fixture(autouse=True)
def _an_open_inquiry(office):
    office.ask()


def test_a_reply_that_is_being_read_is_matched_again(office, monkeypatch):
    def look_up_and_be_overtaken(*given, for_mail=lookup.for_mail):
        known = for_mail(*given)
        office.ask(SOMEONE_ELSE)
        return known

    monkeypatch.setattr(lookup, "for_mail", look_up_and_be_overtaken)

    job = office.read(a_statement())

    assert (office.balances(), job["result"]["decision"], job["attempts"]) == ({}, "review", 1)


@pytest.mark.parametrize("more_settings", [{"trial_mode": True}])
def test_a_person_cannot_accept_the_outdated_proposal(office):
    office.read(a_statement())
    [review], seen_at = office.every("/reviews"), datetime.now(UTC).isoformat()
    office.ask(SOMEONE_ELSE)

    def resolve(**more):
        return office.request("POST", f"/reviews/{review['id']}/resolve", json={"decision": "book", **more})

    assert "another client" in resolve().text
    office.work()
    assert "trial" not in office.every("/reviews")[0]["reading"]["doubts"]
    assert "another client" in resolve(claims=review["reading"]["claims"], seen_at=seen_at).text
    assert office.balances() == {}
    assert resolve(claims=review["reading"]["claims"], seen_at=datetime.now(UTC).isoformat()).is_success
