import json
import random
from email import message_from_bytes, policy

import pytest

from app.formats.files import open_file
from app.replies import originals
from tests.support.office import statement_text, working
from tests.support.waiting import until
from tests.support.zendesk_server import Loopback

BOOKED = {"Q-1": ("80.00", 1)}
LETTER = statement_text("80.00").encode()
NO_ZENDESK = dict.fromkeys(["zendesk_url", "zendesk_client_id", "zendesk_client_secret"])
DOWNLOAD = "GET /attachments/token"


@pytest.fixture
def attached(zendesk, ticket):
    def attached(content=LETTER, **fields):
        file = zendesk.attachment("Übersicht.txt", content, **fields)
        return zendesk.comment(ticket, "Please see our statement.", attachments=[file])

    return attached


def test_an_attachment_is_read_and_our_credentials_stay_with_zendesk(zendesk, office, attached, read):
    read(attached(inline=True))

    assert office.balances() == BOOKED
    assert [call.headers["Authorization"] for call in zendesk.storage.calls] == [None]


def test_reading_again_needs_no_zendesk(zendesk, office, attached, read, db):
    job = read(attached())
    zendesk.calls.clear()

    office.post(f"/jobs/{job['id']}/retry")
    office.work()

    assert office.job(job["id"])["result"] == job["result"]
    assert zendesk.calls == []
    raw = originals.raw(db, job["id"])
    assert [(one.name, "80.00" in one.text) for one in open_file(raw).attachments] == [
        ("Übersicht.txt", True)
    ]
    assert office.request("GET", f"/replies/{job['id']}/original?fetched=true").content == raw


def test_the_raw_mail_holds_a_large_file_byte_for_byte_and_no_header_of_the_senders(
    zendesk, ticket, read, db
):
    content, sly = random.Random(0).randbytes(2_200_001), 'a"\r\nBcc: x@y.example'
    ticket.subject = sly
    via = {"source": {"from": {"name": sly, "address": f"{sly} a@b.example"}}}
    job = read(zendesk.comment(ticket, "Hello", via=via, attachments=[zendesk.attachment(sly, content)]))

    mail = message_from_bytes(bytes(originals.raw(db, job["id"])), policy=policy.default)

    assert [part.get_content() for part in mail.iter_attachments()] == [content]
    assert not any("Bcc" in part for part in mail.walk())
    assert job["result"]["sender"] == "a@b.example"


@pytest.mark.parametrize("changed", [{"max_upload_mb": 1}])
def test_what_can_never_be_fetched_makes_a_review_that_says_so(zendesk, office, attached):
    elsewhere = f"http://localhost:{zendesk.storage.port}/refused"
    zendesk.fail(f"{DOWNLOAD}/expired", (404, b""))
    zendesk.fail(f"{DOWNLOAD}/denied", (403, b""))
    cases = [
        ("file_malware", attached(malware_scan_result="malware_found")),
        ("file_gone", attached(deleted=True)),
        ("file_gone", attached(content_url=f"{zendesk.url}/attachments/token/expired")),
        ("file_refused", attached(content_url=f"{zendesk.url}/attachments/token/denied")),
        ("file_refused", attached(content_url=elsewhere)),
        ("file_too_large", attached(size=2**20)),
        ("file_too_large", attached(LETTER * 20_000, size=1)),
    ]
    jobs = [office.post_zendesk(ids).json()["job_id"] for _, ids in cases]
    office.work()

    assert [office.job(one)["result"]["doubts"][0] for one in jobs] == [doubt for doubt, _ in cases]
    assert len(office.every("/reviews")) == len(cases)
    assert len(zendesk.storage.calls) == 1  # only the one that lied about its size


def test_a_passing_fault_retries_without_fetching_anything_twice(zendesk, ticket, office, read):
    files = [zendesk.attachment("a.txt", b"Dear Sir or Madam"), zendesk.attachment("b.txt", LETTER)]
    zendesk.fail(f"token/secret{files[1]['id']}", (502, b""), None)

    job = read(zendesk.comment(ticket, "Please see our statement.", attachments=files))

    assert (job["attempts"], len(zendesk.storage.calls)) == (3, 2)
    assert office.balances() == BOOKED


def test_when_retries_run_out_a_person_is_asked_and_a_later_reading_still_books(
    zendesk, office, attached, read
):
    zendesk.fail(DOWNLOAD, *[(500, b"")] * 3)
    job = read(attached())
    assert job["result"]["doubts"][0] == "file_unreached"
    assert "secret" not in json.dumps(job)

    office.post(f"/jobs/{job['id']}/retry")
    office.work()
    assert (office.balances(), office.every("/reviews")) == (BOOKED, [])


def test_a_token_that_ends_before_the_download_is_renewed(zendesk, office, attached, read):
    zendesk.fail(DOWNLOAD, lambda call: zendesk.tokens.clear() or (401, b""))

    assert read(attached())["attempts"] == 1
    assert office.balances() == BOOKED


def test_a_file_waits_for_its_malware_scan(zendesk, office, settings, attached):
    job_id = office.post_zendesk(attached(malware_scan_result="not_scanned")).json()["job_id"]
    with working(settings):
        until(lambda: office.job(job_id)["status"] == "scheduled")
        [file] = zendesk.attachments.values()
        file["malware_scan_result"] = "malware_found"
        reading = until(lambda: office.job(job_id)["result"])

    assert (reading["doubts"][0], zendesk.storage.calls) == ("file_malware", [])


@pytest.mark.parametrize(
    ("changed", "decision"),
    [(NO_ZENDESK, "review"), (NO_ZENDESK | {"attachments_allow_private": True}, "book")],
)
def test_a_payloads_own_link_needs_no_zendesk_but_a_private_one_needs_the_setting(ticket, read, decision):
    with Loopback(lambda call: (200, LETTER)) as server:
        link = {"url": server.url, "filename": "statement.txt"}
        payload = {"ticket_id": 1, "from_email": "accounts@halden-energy.example", "attachments": [link]}

        assert read(payload | {"body_text": "Please see our statement."})["result"]["decision"] == decision
        assert len(server.calls) == (decision == "book")
