import json
import time

import pytest
from typer.testing import CliRunner

from app.cli import app
from app.errors import SortroomError
from app.jobs.errors import Transient, Wait
from app.settings import Settings
from app.zendesk.client import Client, check
from tests.support.office import statement_text, working
from tests.support.waiting import until
from tests.support.zendesk_server import API_TOKEN, US, USERS


def by_token(zendesk, token=API_TOKEN):
    return Settings(zendesk_url=zendesk.url, zendesk_email=USERS[US]["email"], zendesk_api_token=token)


def test_a_token_is_kept_renewed_early_and_renewed_when_refused(zendesk, monkeypatch):
    client = Client(Settings(**zendesk.settings))

    def grants_after_a_call():
        assert client.get("/users/me")["user"]["id"] == US
        return len(zendesk.called("oauth"))

    assert [grants_after_a_call(), grants_after_a_call()] == [1, 1]
    zendesk.tokens.clear()
    assert grants_after_a_call() == 2
    monkeypatch.setattr(time, "monotonic", lambda now=time.monotonic: now() + zendesk.token_seconds - 60)
    assert grants_after_a_call() == 3


def test_the_check_says_how_we_are_signed_in(zendesk):
    assert "OAuth" in check(Settings(**zendesk.settings))
    assert "API token" in check(by_token(zendesk))


def test_the_check_names_what_to_fix(zendesk):
    zendesk.fail("incremental", (403, b""))
    for settings, remedy in [
        (by_token(zendesk, "wrong"), "ZENDESK_API_TOKEN"),
        (Settings(**zendesk.settings | {"zendesk_client_secret": "wrong"}), "ZENDESK_CLIENT_SECRET"),
        (Settings(**zendesk.settings, zendesk_scope="read,write"), "ZENDESK_SCOPE"),
        (Settings(**zendesk.settings), "an admin"),
        (Settings(), "ZENDESK_URL"),
    ]:
        with pytest.raises(SortroomError, match=remedy):
            check(settings)


@pytest.mark.parametrize("answer", [(200, b"<html>"), (200, b"[1]"), (200, {}), (502, b""), None])
def test_an_odd_answer_is_a_passing_fault(zendesk, answer):
    zendesk.fail("comments", answer)

    with pytest.raises(Transient):
        list(Client(by_token(zendesk)).every("/tickets/1/comments", "comments"))


def test_after_a_429_nothing_more_is_sent_until_it_is_over(zendesk):
    client = Client(by_token(zendesk))
    zendesk.fail("users", (429, b"", {"Retry-After": 500}))

    for _ in range(2):
        with pytest.raises(Wait) as wait:
            client.get("/users/me")
        assert 400 < wait.value.seconds <= 500
    assert len(zendesk.calls) == 1


@pytest.mark.parametrize("changed", [{"max_retries": 0}])
def test_a_429_anywhere_waits_and_costs_no_attempt(zendesk, ticket, office):
    for call in ("GET .*/comments", "GET /attachments", "PUT"):
        zendesk.fail(call, (429, b"Too many", {"Retry-After": 1}))
    file = zendesk.attachment("statement.txt", statement_text("80.00").encode())
    office.post_zendesk(zendesk.comment(ticket, "Please see our statement.", attachments=[file]))

    with working(office.settings):
        until(lambda: ticket.notes and office.is_idle())

    assert [(job["status"], job["attempts"]) for job in office.every("/jobs")] == [("completed", 1)] * 2
    assert office.balances() == {"Q-1": ("80.00", 1)}


def test_bad_credentials_hold_every_job_with_one_alert(zendesk, ticket, office, smtp):
    given = office.settings.model_dump() | smtp.settings
    for _ in range(5):
        office.post_zendesk(zendesk.comment(ticket, statement_text()))

    with working(Settings(**given | {"zendesk_client_secret": "wrong"})):
        until(lambda: smtp.mails and len(zendesk.called("oauth")) >= 10)
    assert len(office.every("/jobs", kind="delivery")) == 1
    assert "ZENDESK_CLIENT_SECRET" in smtp.mails[0].get_content()

    with working(office.settings):
        until(lambda: len(ticket.notes) == 5)
    assert {job["attempts"] for job in office.every("/jobs", kind="reply")} == {1}


def test_the_trigger_that_setup_prints_brings_a_reply_in(zendesk, ticket, read):
    arguments = ["zendesk", "setup", "--url", "https://sortroom.office.example/"]
    setup = json.loads(CliRunner().invoke(app, [*arguments, "--json"]).stdout)
    body = json.dumps(setup["triggers"][0]["body"])
    assert setup["webhook"]["Endpoint URL"] == "https://sortroom.office.example/webhooks/zendesk"
    assert body in CliRunner().invoke(app, arguments).stdout

    ids = zendesk.comment(ticket, statement_text())
    body = body.replace("{{ticket.id}}", ids["ticket_id"]).replace(
        "{{ticket.latest_comment.id}}", ids["comment_id"]
    )

    assert read(body.encode())["result"]["decision"] == "book"
