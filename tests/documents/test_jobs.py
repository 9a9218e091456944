import re
from datetime import UTC, datetime
from statistics import median

import pytest

from app.jobs.store.tables import jobs
from tests.documents.books import all_entries, entries, extract, pdf_book, read_entries, submit, text_book
from tests.formats.builders import docx, joined, mail, paragraph, pdf, picture, saved, typeset, zipped
from tests.support.office import working
from tests.support.waiting import until


def answered(model):
    return [call.text for call in model.calls if call.outcome == "ok"]


@pytest.mark.parametrize(("provider", "book"), [("anthropic", pdf_book), ("openai", text_book)])
def test_a_book_past_the_limits_for_mail_gives_each_record_once_with_its_page(office, model, book):
    job = extract(office, book(210))

    assert (job["status"], job["attempts"]) == ("completed", 1)
    assert entries(office, job["id"]) == all_entries(210)
    counts = job["result"]["counts"]
    assert (counts["pages"], counts["records"], counts["parts"]) == (210, 630, len(model.calls))
    assert counts["duplicates"] > 20
    assert [one["id"] for one in office.every("/jobs")] == [job["id"]]
    assert 'job_queue_size{status="completed"} 1.0' in office.client.get("/metrics", headers=office.auth).text


def test_what_is_packed_in_a_mail_is_read_and_what_cannot_be_is_named(office):
    packed = {
        "list.docx": docx(paragraph("Entry 2: wax.")),
        "scan.png": saved(
            picture(typeset([["Entry 3: candles for the winter."], ["and some more words"]])), "PNG"
        ),
        "bad.pdf": b"%PDF-1.7 cut",
        "two.pdf": joined(pdf(), pdf(typeset([["Entry 4: wicks."]]))),
    }

    result = extract(office, mail("Entry 1: soap.", {"all.zip": zipped(packed)}))["result"]

    assert [(one["file"], one["page"]) for one in result["records"]] == [
        ("book", 1),
        ("all.zip/list.docx", 1),
        ("all.zip/scan.png", 1),
        ("all.zip/two.pdf", 2),
    ]
    assert [(gap["file"], gap["why"]) for gap in result["gaps"]] == [("all.zip/bad.pdf", "damaged")]


def test_every_part_of_a_table_is_told_its_columns(office, model):
    extract(office, "\n".join(["what;where;count", *(f"oil;cellar;{n}" for n in range(3000))]).encode())

    assert len(model.calls) > 3
    assert all(call.text.count("what;where;count") == 1 for call in model.calls)


@pytest.mark.parametrize("fault", ["too_long", "cut_off", "not_json"])
def test_a_part_that_is_too_much_is_split(office, model, fault):
    model.script(fault)

    job = extract(office, text_book(12))

    assert entries(office, job["id"]) == all_entries(12)
    assert job["result"]["gaps"] == []


def test_a_dense_book_is_not_cut_off_part_after_part(office, model):
    model.answer = lambda call: read_entries(call) | ({"pad": "x" * 30_000} if len(call.text) > 8000 else {})

    job = extract(office, text_book(120))

    assert entries(office, job["id"]) == all_entries(120)
    assert 0 < sum(call.outcome == "cut_off" for call in model.calls) < 12


def test_a_refused_part_is_reported_and_a_retry_asks_only_for_that(office, model):
    model.script("refusal")

    job = extract(office, text_book(20))

    [gap] = job["result"]["gaps"]
    missing = set(all_entries(20)) - set(entries(office, job["id"]))
    assert (job["status"], gap["why"]) == ("completed", "refused")
    assert missing and all(gap["first_page"] <= page <= gap["last_page"] for _, page in missing)

    before = len(model.calls)
    office.post(f"/jobs/{job['id']}/retry")
    office.work()
    assert (entries(office, job["id"]), len(model.calls)) == (all_entries(20), before + 1)


def test_failing_parts_give_one_alert_and_a_retry_repeats_no_finished_part(office, model, queue):
    model.script("ok", "server_error", "server_error")

    job = extract(office, text_book(60))

    assert job["status"] == "failed"
    assert queue.count(jobs.c.kind == "delivery") == 1
    assert office.post("/jobs/retry") == {"retried": 1}
    office.work()
    assert entries(office, job["id"]) == all_entries(60)
    assert len(answered(model)) == len(set(answered(model))) == office.job(job["id"])["progress"]["total"]


def test_another_worker_goes_on_where_one_was_stopped(office, model, settings):
    model.script("ok", "hang")
    job_id = submit(office, text_book(30))
    with working(settings):
        until(lambda: (now := office.job(job_id)["progress"]) and now["total"] - now["done"] == 1)

    office.work()

    assert entries(office, job_id) == all_entries(30)
    assert len(model.calls) == office.job(job_id)["progress"]["total"] + 1


def test_reading_goes_on_from_the_last_saved_page(office, monkeypatch):
    monkeypatch.setattr("app.documents.handler._READING_SECONDS", 0)

    job = extract(office, zipped({"a.txt": text_book(50), "b.pdf": pdf_book(50)}))

    assert entries(office, job["id"]) == all_entries(50) * 2
    assert sum("making room" in (event["note"] or "") for event in job["events"]) >= 3


@pytest.mark.parametrize("limits", [{"rpm": 2}])
def test_a_document_says_that_it_waits_for_quota_and_cancel_stops_its_parts(office, model, settings, queue):
    job_id = submit(office, text_book(60))
    with working(settings):
        until(
            lambda: re.match(
                r"1 of \d+ parts done; waiting for quota until", office.job(job_id)["note"] or ""
            )
        )
        job = office.job(job_id)
        office.post(f"/jobs/{job_id}/cancel")

    left = datetime.fromisoformat(job["progress"]["expected_finish"]) - datetime.now(UTC)
    assert left.total_seconds() == pytest.approx(30 * (job["progress"]["total"] - 1), abs=20)
    assert office.job(job_id)["progress"]["expected_finish"] is None
    assert job["attempts"] == 0
    assert queue.count(jobs.c.status.not_in(["cancelled", "completed"])) == 0
    assert office.get(f"/documents/{job_id}")["counts"]["records"] == len(entries(office, job_id)) > 0


@pytest.mark.parametrize(("content", "remedy"), [(b"%PDF-1.7 cut", "damaged"), (b" \n ", "no legible text")])
def test_a_file_without_text_fails_with_the_remedy(office, model, content, remedy):
    job = extract(office, content)

    assert (job["status"], model.calls) == ("failed", [])
    assert remedy in job["error"]


def test_a_document_of_which_every_part_is_refused_fails(office, model):
    model.script("refusal")

    assert "no usable answer" in extract(office, text_book(1))["error"]


def test_a_part_reserves_what_earlier_parts_used_and_gets_all_if_that_is_too_little(office, model):
    def dense_at_the_end(call):
        return {"records": read_entries(call)["records"] * (10 if "Entry 350:" in call.text else 1)}

    model.answer = dense_at_the_end

    job = extract(office, text_book(120))

    room = [call.max_output_tokens for call in model.calls]
    assert (room[0], median(room), job["result"]["gaps"]) == (6000, 1000, [])
    cut_off = next(call for call in model.calls if call.outcome == "cut_off")
    assert [call.max_output_tokens for call in model.calls if call.text == cut_off.text] == [1000, 6000]
