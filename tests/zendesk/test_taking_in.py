import pytest

from app.jobs.store import files
from app.replies import originals
from tests.support.office import statement_text, zendesk_headers
from tests.support.zendesk_server import AGENT, CREDITOR, REQUESTER, US, USERS

BOOKED = {"Q-1": ("1250.40", 1)}
NO_ZENDESK = dict.fromkeys(["zendesk_url", "zendesk_client_id", "zendesk_client_secret"])


def in_full(ids, text=None):
    return ids | {"from_email": USERS[CREDITOR]["email"], "body_text": text or statement_text()}


def as_event(ids, is_staff=False):
    comment = {"id": ids["comment_id"], "body": statement_text(), "author": {"is_staff": is_staff}}
    kind = "zen:event-type:ticket.comment_added"
    return {"type": kind, "detail": {"id": ids["ticket_id"], "tags": None}, "event": {"comment": comment}}


WAYS = {
    "ids": lambda ids: ids,
    "full": in_full,
    "event": as_event,
    "scan": lambda ids: ids | {"comment_id": ""},
    "full with no id": lambda ids: in_full(ids) | {"comment_id": ""},
}


@pytest.mark.parametrize("first", WAYS)
def test_one_reply_is_one_job_whichever_way_comes_first(zendesk, ticket, office, read, first):
    ids = zendesk.comment(ticket, statement_text())

    job = read(WAYS[first](ids))
    for way in WAYS.values():
        office.post_zendesk(way(ids)).raise_for_status()
    office.work()

    assert job["result"]["sender"] == USERS[CREDITOR]["email"]
    assert [one["id"] for one in office.every("/jobs", kind="reply") if one["status"] != "skipped"] == [
        job["id"]
    ]
    assert office.balances() == BOOKED
    assert len(ticket.notes) == 1


def test_the_named_comment_is_found_behind_pages_of_newer_ones(zendesk, ticket, office, read):
    ids = zendesk.comment(ticket, statement_text())
    for _ in range(220):
        zendesk.comment(ticket, statement_text("1.00"))

    read(ids)

    assert office.balances() == BOOKED


def test_a_scan_takes_every_new_reply_and_the_next_scan_the_next(zendesk, ticket, office, read):
    zendesk.comment(ticket, statement_text("10.00"), age=200_000)
    zendesk.comment(ticket, statement_text("20.00"), age=100_000)
    zendesk.comment(ticket, statement_text("99.00"), author=AGENT)
    read({"ticket_id": ticket.id})
    assert office.balances() == {"Q-1": ("20.00", 2)}

    zendesk.comment(ticket, statement_text("30.00"))
    read({"ticket_id": ticket.id})
    assert office.balances() == {"Q-1": ("30.00", 3)}


def test_of_a_side_conversation_only_the_creditors_reply_is_read_and_once(zendesk, ticket, office, read):
    zendesk.side_reply(ticket, statement_text("1.00"), author=AGENT, kind="create")
    zendesk.side_reply(ticket, statement_text("2.00"), author=AGENT)
    payload = zendesk.side_reply(ticket, statement_text())

    assert [read(payload)["status"] for _ in range(2)] == ["completed", "skipped"]
    assert office.balances() == BOOKED
    assert len(ticket.notes) == 1


@pytest.mark.parametrize("changed", [{"zendesk_office_senders": "other.example, @Office.example"}])
def test_what_the_office_wrote_is_skipped_and_gets_no_note(zendesk, ticket, office):
    for author in (US, AGENT, REQUESTER):
        for way in WAYS.values():
            office.post_zendesk(way(zendesk.comment(ticket, statement_text(), author=author)))
    office.work()

    assert {job["status"] for job in office.every("/jobs")} == {"skipped"}
    assert not zendesk.called("PUT")


@pytest.mark.parametrize("changed", [NO_ZENDESK])
def test_without_settings_a_body_is_read_and_bare_ids_go_to_a_person(zendesk, ticket, office, read):
    assert read(as_event({"ticket_id": 1, "comment_id": 1}, is_staff=True))["status"] == "skipped"
    assert read({"ticket_id": 1, "comment_id": 2})["result"]["doubts"][0] == "no_zendesk"
    read(in_full({"ticket_id": 1, "comment_id": 3}))

    assert office.balances() == BOOKED
    assert office.every("/jobs", kind="delivery") == zendesk.calls == []


@pytest.mark.parametrize("kind", ["ticket.attachment_linked_to_comment", "user.created"])
def test_another_event_is_acknowledged_and_makes_no_work(office, kind):
    answer = office.post_zendesk({"type": f"zen:event-type:{kind}", "detail": {}, "event": {}})

    assert (answer.status_code, answer.json()) == (200, {"job_id": None, "status": "ignored"})
    assert office.every("/jobs") == []


PUBLIC = "dGhpc19zZWNyZXRfaXNfZm9yX3Rlc3Rpbmdfb25seQ=="


@pytest.mark.parametrize("changed", [{"webhook_secret": PUBLIC, "zendesk_url": "https://zendesk.invalid"}])
def test_the_public_test_secret_is_refused_for_a_real_account(office):
    body = b'{"ticket_id": 1}'

    answer = office.client.post("/webhooks/zendesk", content=body, headers=zendesk_headers(body, PUBLIC))

    assert (answer.status_code, "public test secret" in answer.text) == (401, True)


def test_a_comment_or_ticket_that_is_gone_goes_to_a_person(ticket, read):
    for ticket_id in (ticket.id, 1):
        assert read({"ticket_id": ticket_id, "comment_id": 5})["result"]["doubts"][0] == "comment_gone"


@pytest.mark.parametrize(
    ("more", "flags", "doubt"),
    [("Regards\n" * 9000, [], "text_cut_off"), ("", [2, 5], "file_dropped"), ("", [14], "sender_doubtful")],
    ids=range(3),
)
def test_what_zendesk_lost_or_doubts_is_not_booked(zendesk, ticket, read, more, flags, doubt):
    reading = read(zendesk.comment(ticket, statement_text(more=more), flags=flags))["result"]

    assert (reading["decision"], reading["doubts"][0]) == ("review", doubt)
    assert reading["reasons"][0] in ticket.notes[0]["body"]


def test_text_that_the_html_hides_is_not_read_and_no_location_is_kept(zendesk, ticket, office, read, db):
    hidden = "The total balance outstanding is EUR 7.00."
    html = f'<p>{statement_text()}</p><p style="display:none">{hidden}</p>'

    job = read(zendesk.comment(ticket, statement_text(more=hidden), html_body=html))

    assert office.balances() == BOOKED
    kept = files.read(db, job["id"], originals.MESSAGE)
    assert b"1,250.40" in kept and b"203.0.113.9" not in kept


def test_with_zendesk_down_bare_ids_fail_and_can_be_retried(zendesk, ticket, office, read):
    zendesk.is_down = True
    job = read(zendesk.comment(ticket, statement_text()))
    assert (job["status"], job["attempts"]) == ("failed", 3)

    zendesk.is_down = False
    office.post(f"/jobs/{job['id']}/retry")
    office.work()
    assert office.balances() == BOOKED


def test_a_note_of_ours_is_not_read_even_while_zendesk_cannot_say_who_wrote_it(zendesk, ticket, read):
    read(zendesk.comment(ticket, statement_text()))
    [note] = ticket.notes
    zendesk.fail("GET .*/comments", (503, b""))

    job = read(in_full({"ticket_id": ticket.id, "comment_id": note["id"]}, note["body"]))

    assert (job["status"], ticket.notes) == ("skipped", [note])
