import json

import pytest

from app.jobs.store.tables import jobs
from app.settings import MEGABYTE
from tests.support.office import a_statement, statement_text


@pytest.fixture
def more_settings():
    return {"max_upload_mb": 1}


@pytest.fixture
def post(tmp_path):
    (tmp_path / "post/more").mkdir(parents=True)
    (tmp_path / "post/1.eml").write_bytes(mail := a_statement())
    (tmp_path / "post/2.eml").write_bytes(b"Received: by a relay\r\n" + mail.replace(b"\n", b"\r\n"))
    (tmp_path / "post/3 empty.pdf").touch()
    (tmp_path / "post/4 huge.txt").write_bytes(b"x" * (8 * MEGABYTE))
    (tmp_path / "post/more/5 [ä].txt").write_text(statement_text())
    return tmp_path / "post"


@pytest.mark.parametrize("is_remote", [False, True])
def test_send_answers_for_each_file_and_fails_if_one_did(post, processes, queue, is_remote):
    options, settings = [], {}
    if is_remote:
        options, settings = ["--url", processes.web()[1].client.base_url], {"database_url": None}

    sent = processes.run("send", post, "--json", *options, **settings)

    results = [json.loads(line) for line in sent.stdout.splitlines()]
    assert [one["status"] for one in results] == ["accepted", "duplicate", "failed", "failed", "accepted"]
    assert (sent.returncode, "MAX_UPLOAD_MB" in results[3]["error"]) == (1, True)
    assert queue.count(jobs.c.payload == {"source": "letter", "name": "5 [ä].txt"}) == 1
    again = processes.call("send", post / "more", *options, **settings)
    assert (again.returncode, again.stdout.splitlines()[-1]) == (0, "0 accepted, 1 duplicate, 0 failed")


def test_send_explains_a_wrong_token(post, processes, queue):
    sent = processes.call("send", post, "--url", processes.web()[1].client.base_url, "--token", "wrong")

    assert (sent.returncode, "token is missing or wrong" in sent.stderr, queue.count()) == (1, True, 0)


def test_an_upload_is_one_job_as_a_form_as_a_body_and_by_webhook(office):
    mail = a_statement()

    as_form = office.request("POST", "/replies", files={"file": ("reply.eml", mail)}).json()
    as_body = office.request("POST", "/replies", content=mail).json()

    assert (as_form["status"], as_body["status"]) == ("accepted", "duplicate")
    assert as_form["job_id"] == as_body["job_id"] == office.receive(mail)


def test_typed_letters_that_differ_only_in_a_heading_line_are_two_jobs(office):
    letters = [f"From: A Bank\nDate: 3 March\nAccount: {number}\n\nNothing is owed." for number in (1, 2)]

    receipts = [office.request("POST", "/replies", content=letter).json() for letter in letters]

    assert [receipt["status"] for receipt in receipts] == ["accepted", "accepted"]


def test_a_bad_upload_is_refused_and_stores_nothing(office, queue):
    answers = [
        office.client.post("/api/v1/replies", content=b"a letter"),
        office.request("POST", "/replies", content=b""),
        office.request("POST", "/replies", files={"other": b"a letter"}),
        office.request("POST", "/replies", files=[("file", b"one"), ("file", b"two")]),
        office.request("POST", "/replies", content=iter([b"x" * MEGABYTE] * 2)),
    ]

    assert ([answer.status_code for answer in answers], queue.count()) == ([401, 422, 422, 400, 413], 0)
