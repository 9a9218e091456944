"""Real workers and both SDKs against a provider's limits, which may delay work and never fail it."""

from collections import Counter

import pytest
import sqlalchemy as sa

from app.jobs.store.tables import job_events, jobs
from app.llm.tables import llm_calls, llm_line
from tests.support.llm_books import entries, find_entries, post_book
from tests.support.llm_server import LlmServer
from tests.support.office import a_statement
from tests.support.waiting import until

PAGES = 16


@pytest.fixture(params=["anthropic", "openai"])
def llm(request):
    # OpenAI charges for the whole output cap, so the same work needs more of its budget.
    tpm = {"anthropic": 2_500_000, "openai": 4_500_000}[request.param]
    with LlmServer(request.param, rpm=1200, tpm=tpm) as server:
        server.answer = find_entries
        yield server


@pytest.fixture
def more_settings(llm, redis_server):
    return llm.settings | {"redis_url": redis_server.url, "max_retries": 0, "concurrent_jobs": 1}


def records_of(office, job_id):
    until(lambda: office.job(job_id)["finished_at"], timeout=120)
    assert office.job(job_id)["status"] == "completed", office.job(job_id)["error"]
    return [record["data"]["entry"] for record in office.every(f"/documents/{job_id}/records")]


def count(queue, table, *conditions):
    return queue.do(sa.Connection.scalar, sa.select(sa.func.count()).select_from(table).where(*conditions))


def place_of_the_reply(llm):
    return until(lambda: [place for place, call in enumerate(llm.calls) if "Sandvoss" in call.text])[0]


def test_twenty_documents_on_four_workers_wait_for_quota_and_none_fails(processes, queue, office, llm):
    for bucket in llm.buckets.values():
        bucket.take(bucket.size * 0.98)  # or the first minute's worth would cover all the work
    llm.script(*["ok"] * 10, "rate_limit")
    books = [post_book(office, book, PAGES) for book in range(20)]

    for _ in range(4):
        processes.start("app", "worker", concurrent_jobs=2)

    for book, job_id in enumerate(books):
        assert records_of(office, job_id) == entries(book, PAGES)
    assert count(queue, job_events, job_events.c.note.startswith("waiting for quota until"))
    assert queue.count((jobs.c.status != "completed") | (jobs.c.attempts != 1) | (jobs.c.crashes != 0)) == 0
    assert {call.status for call in llm.calls} == {200, 429}
    answered = Counter(call.text for call in llm.calls if call.status == 200)
    assert list(answered.values()) == [1] * queue.count(jobs.c.parent_id.is_not(None))


def test_a_reply_gets_the_next_free_slot(processes, office, llm):
    office.ask()
    llm.script("ok", "ok", "hang")
    for book in range(3):
        post_book(office, book, PAGES)
    processes.start("app", "worker")
    assert llm.hanging.wait(60)

    reply, calls_before = office.receive(a_statement()), len(llm.calls)
    llm.release()

    assert place_of_the_reply(llm) == calls_before
    until(lambda: office.job(reply)["status"] == "completed")


def test_a_reply_passes_the_parts_that_wait_for_quota(processes, queue, office, llm):
    office.ask()
    for book in range(3):
        post_book(office, book, PAGES)
    processes.start("app", "worker", concurrent_jobs=4, llm_rate_limit_rpm=60)
    until(lambda: count(queue, llm_line) >= 8)

    reply = office.receive(a_statement())
    until(lambda: any(count(queue, table, table.c.job_id == reply) for table in (llm_line, llm_calls)))
    let_through = count(queue, llm_calls)

    assert place_of_the_reply(llm) <= let_through
    assert count(queue, llm_line) > 0


def test_another_worker_finishes_what_sigterm_cut_short_and_repeats_no_part(processes, queue, office, llm):
    llm.script("ok", "ok", "hang")
    job_id = post_book(office, 1, 2 * PAGES)
    stopped = processes.start("app", "worker", shutdown_timeout=0.2)
    assert llm.hanging.wait(60)

    stopped.terminate()
    assert stopped.wait(60) == 0
    processes.start("app", "worker")

    assert records_of(office, job_id) == entries(1, 2 * PAGES)
    asked = Counter(call.text for call in llm.calls if call.outcome != "rate_limit")
    (hung,) = (call for call in llm.calls if call.outcome == "hang")
    assert {text: times for text, times in asked.items() if times > 1} == {hung.text: 2}
    assert queue.count((jobs.c.attempts != 1) | (jobs.c.crashes != 0)) == 0
