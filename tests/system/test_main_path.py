"""The whole path on the real parts: uvicorn, Dramatiq's own command, PostgreSQL and Redis."""

import json
import os
import subprocess
import sys

import pytest

from app.local import programs
from app.local.tesseract import TESSERACT
from tests.support.waiting import until


@pytest.fixture
def more_settings(redis_server):
    # So long that only a message can have started the work.
    return {"redis_url": redis_server.url, "poll_interval_seconds": 600}


@pytest.mark.timeout(400)
def test_the_labelled_mail_is_booked_as_labelled_and_as_sortroom_read_says(processes, shared):
    replies = shared / "replies"
    # A production worker downloads nothing: it finds Tesseract on its PATH.
    path = os.pathsep.join([os.environ["PATH"], str(programs.locate(TESSERACT).parent)])
    worker = processes.start("dramatiq", "app.worker", "--processes", 2, "--threads", 1, path=path)
    _, office = processes.web()
    assert processes.call("import", replies / "inquiries.csv").returncode == 0
    worker.wait_for("worker started", 2)

    jobs = {mail.name: office.receive(mail.read_bytes()) for mail in (replies / "mail").iterdir()}
    until(office.is_idle, 300)

    readings = {name: office.job(job_id)["result"] | {"file": name} for name, job_id in jobs.items()}
    score = subprocess.run(
        [sys.executable, shared / "score-replies", replies, "--least", "0.85", "--verbose"],
        input="\n".join(map(json.dumps, readings.values())),
        capture_output=True,
        text=True,
        check=False,
    )
    assert score.returncode == 0, score.stdout
    booked = [
        claim["inquiry_id"]
        for one in readings.values()
        if one["decision"] == "book"
        for claim in one["claims"]
    ]
    assert {inquiry: count for inquiry, (_, count) in office.balances().items()} == {
        inquiry: booked.count(inquiry) for inquiry in booked
    }

    offline = processes.run("read", replies / "mail", "--inquiries", replies / "inquiries.csv", "--json")
    for reading in map(json.loads, offline.stdout.splitlines()):
        name = reading["file"].rpartition("/")[2]
        assert reading | {"file": name} == readings.pop(name)
    assert readings == {}

    ended = worker.wait_for("job ended", len(jobs))
    assert {"job_id", "duration_ms", "memory_before_mb", "memory_after_mb"} <= ended.keys()
    assert not [inquiry for inquiry in office.every("/inquiries") if inquiry["client_name"] in worker.log]
