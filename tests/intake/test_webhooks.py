import os
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from standardwebhooks import Webhook

from tests.support.office import SECRET, TOKEN, a_mail, a_statement, statement_text, zendesk_headers
from tests.support.smtp_server import free_port

COMMENT = b'{"ticket_id": "42", "comment_id": "7", "body_text": "Hello"}'


def standard_headers(body, secret=SECRET, age=0):
    at = datetime.now(UTC) - timedelta(seconds=age)
    signature = Webhook(secret).sign("msg_1", at, body)
    return {
        "webhook-id": "msg_1",
        "webhook-timestamp": str(int(at.timestamp())),
        "webhook-signature": signature,
    }


@pytest.mark.parametrize("size", [10, 3_000_000])
def test_an_accepted_mail_is_queued_and_kept_byte_for_byte(office, size):
    mail = a_mail("Hello") + os.urandom(size)

    receipt = office.client.post("/webhooks/email", content=mail, headers=standard_headers(mail)).json()

    assert receipt["status"] == "accepted"
    assert [event["status"] for event in office.job(receipt["job_id"])["events"]] == ["received", "queued"]
    assert office.request("GET", f"/replies/{receipt['job_id']}/original").content == mail


def test_one_of_several_signatures_is_enough(office):
    mail = a_mail("Hello")
    headers = standard_headers(mail)
    headers["webhook-signature"] = f"v1,b2xk {headers['webhook-signature']}"

    assert office.client.post("/webhooks/email", content=mail, headers=headers).status_code == 200


@pytest.mark.parametrize(
    ("route", "headers"),
    [
        ("zendesk", dict),
        ("zendesk", lambda: {"Authorization": f"Bearer {TOKEN}"}),
        ("zendesk", lambda: zendesk_headers(COMMENT, secret="another")),
        ("zendesk", lambda: zendesk_headers(COMMENT + b" ")),
        ("zendesk", lambda: zendesk_headers(COMMENT, at=datetime.now(UTC) - timedelta(days=2))),
        ("zendesk", lambda: zendesk_headers(COMMENT) | {"x-zendesk-webhook-signature-timestamp": "soon"}),
        ("zendesk", lambda: zendesk_headers(COMMENT) | {"x-zendesk-webhook-signature": "ü".encode()}),
        ("email", dict),
        ("email", lambda: {"Authorization": "Bearer wrong"}),
        ("email", lambda: standard_headers(COMMENT, secret="whsec_b3RoZXI=")),
        ("email", lambda: standard_headers(COMMENT, age=600)),
        ("email", lambda: standard_headers(COMMENT) | {"webhook-timestamp": "nan"}),
    ],
)
def test_a_bad_signature_is_refused_and_stores_nothing(office, route, headers):
    assert office.client.post(f"/webhooks/{route}", content=COMMENT, headers=headers()).status_code == 401
    assert office.every("/jobs") == []


@pytest.mark.parametrize(
    ("body", "named"),
    [
        (b"{", "body"),
        (b"[]", "body"),
        (b"\xff\xfe", "body"),
        (b"[" * 5000, "body"),
        (b"{}", "ticket_id"),
        (b'{"ticket_id": "../users"}', "ticket_id"),
        (b'{"ticket_id": 1, "body_text": []}', "body_text"),
        (b'{"ticket_id": 1, "attachments": [{"filename": "a.pdf"}]}', "attachments.0.url"),
    ],
    ids=range(8),
)
def test_a_malformed_payload_names_the_field(office, body, named):
    answer = office.post_zendesk(body)

    assert answer.status_code == 422
    assert answer.json()["detail"].startswith(named)


@pytest.mark.parametrize("body", [b"", b'{"text": "a mail"}'])
def test_what_is_no_mail_is_refused(office, body):
    assert office.post_mail(body).status_code == 422


def test_the_same_reply_at_the_same_instant_is_one_job(office):
    mail, start = a_statement(), threading.Barrier(16)

    def send(number):
        start.wait()
        return (office.post_mail(mail) if number % 2 else office.post_zendesk(COMMENT)).json()

    with ThreadPoolExecutor(16) as pool:
        receipts = list(pool.map(send, range(16)))

    assert sorted(receipt["status"] for receipt in receipts) == ["accepted"] * 2 + ["duplicate"] * 14
    assert {receipt["job_id"] for receipt in receipts} == {job["id"] for job in office.every("/jobs")}


def test_a_mail_that_took_another_route_is_the_same_mail(office):
    mail = a_statement()
    relayed = b"Received: from relay.example\r\n" + mail.replace(b"\n", b"\r\n")

    assert office.receive(relayed) == office.receive(mail)


@pytest.mark.parametrize("message_id", ["<always-the-same@creditor.example>", None])
def test_different_letters_are_different_jobs_whatever_their_message_id(office, message_id):
    first, second = (a_statement(total, Message_ID=message_id) for total in ("10.00", "20.00"))

    assert office.receive(first) != office.receive(second)


def test_mails_whose_text_runs_on_from_the_headers_are_told_apart(office):
    first, second = (f"Subject: Account\nThe balance is {total}\n\nRegards".encode() for total in (10, 20))

    assert office.receive(first) != office.receive(second)


def test_a_trigger_and_an_event_for_one_comment_are_one_job(office):
    office.ask()
    event = {
        "type": "zen:event-type:ticket.comment_added",
        "subject": "zen:ticket:42",
        "detail": {"id": "42", "subject": "Your letter", "description": "our own letter"},
        "event": {"comment": {"id": "7", "body": statement_text(), "author": {"id": "5", "name": "Halden"}}},
    }

    job_id = office.post_zendesk(event).json()["job_id"]
    office.work()

    assert office.post_zendesk({"ticket_id": 42, "comment_id": 7}).json() == {
        "job_id": job_id,
        "status": "duplicate",
    }
    assert office.job(job_id)["result"]["subject"] == "Your letter"
    assert office.balances() == {"Q-1": ("1250.40", 1)}


@pytest.mark.parametrize(
    "more_settings", [{"database_url": None}, {"database_url": "postgres://u@/x?host=/none"}]
)
def test_without_a_database_the_sender_is_told_to_come_back(office):
    for answer in (office.post_zendesk(COMMENT), office.post_mail(a_statement())):
        assert (answer.status_code, answer.headers["Retry-After"]) == (503, "30")
        assert "DATABASE_URL" in answer.text
    assert office.client.get("/healthz").status_code == 200
    assert office.client.get("/readyz").status_code == 503


def test_with_redis_down_a_reply_is_still_accepted(processes):
    _, office = processes.web(redis_url=f"redis://127.0.0.1:{free_port()}")

    assert office.job(office.receive(a_statement()))["status"] == "queued"
    assert "REDIS_URL" in office.client.get("/readyz").json()["broker"]


def test_an_oversized_body_is_refused_before_it_has_all_arrived(processes):
    _, office = processes.web(max_upload_mb=1)
    head = f"POST /webhooks/email HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {TOKEN}\r\n".encode()
    announced = b"Content-Length: 2000000\r\n\r\n"
    never_ending = b"Transfer-Encoding: chunked\r\n\r\n100001\r\n" + b"x" * 0x100001 + b"\r\n"

    for rest in (announced, never_ending):
        with socket.create_connection(("127.0.0.1", office.client.base_url.port), timeout=30) as connection:
            connection.sendall(head + rest)
            assert connection.recv(100).startswith(b"HTTP/1.1 413")
