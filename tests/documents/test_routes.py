import csv
import io
import json
from uuid import uuid4

import pytest

from tests.documents.books import SCHEMA, extract, post, read_entries


def test_a_record_that_breaks_the_schema_or_is_invented_is_flagged(office, model):
    invented = {"quote": "Entry 7: gold.", "data": {"entry": 7, "item": "gold", "note": None}}
    model.answer = lambda call: {"records": [*read_entries(call)["records"], invented]}

    job = extract(office, b"Entry 0: dust.\nEntry 1: soap.")

    assert [one["data"] for one in job["result"]["records"]] == [{"entry": 1, "item": "soap"}]
    assert job["result"]["counts"]["flagged"] == 2
    flagged = office.every(f"/documents/{job['id']}/records", which="flagged")
    assert [(one["page"], one["problems"]) for one in flagged] == [
        (1, ["$.entry breaks the schema's minimum"]),
        (None, ["its quote is not in the text"]),
    ]


def test_records_come_by_page_as_lines_and_as_csv_without_formulas(office):
    path = f"/documents/{extract(office, b'Entry 1: =2+2. Entry 2: soap.')['id']}/records"

    first = office.get(path, limit=1)
    second = office.get(path, limit=1, cursor=first["next"])
    lines, table = (office.request("GET", path, params={"format": form}) for form in ("jsonl", "csv"))

    assert [*map(json.loads, lines.text.splitlines())] == first["items"] + second["items"]
    assert [*csv.reader(io.StringIO(table.content.decode("utf-8-sig")))] == [
        ["entry", "item", "note", "file", "page", "quote", "problems"],
        ["1", "'=2+2", "", "book", "1", "Entry 1: =2+2.", ""],
        ["2", "soap", "", "book", "1", "Entry 2: soap.", ""],
    ]


def test_bad_requests_are_refused_at_once(office):
    files = {"file": ("book", b"text"), "schema": ("schema.json", json.dumps(SCHEMA).encode("utf-8-sig"))}

    assert office.client.post("/api/v1/documents", files=files).status_code == 401
    assert office.request("POST", "/documents", json={}).status_code == 422
    assert "not JSON" in post(office, b"text", "{").json()["detail"]
    assert "empty" in post(office, b"").json()["detail"]
    assert post(office, b"x" * (office.settings.max_upload_bytes + 1)).status_code == 413
    assert office.request("GET", f"/documents/{uuid4()}/records").status_code == 404
    assert office.every("/jobs") == []
    assert office.request("POST", "/documents", files=files).json()["status"] == "queued"


@pytest.mark.parametrize("more_settings", [{}])
def test_without_a_provider_the_remedy_is_named(office):
    assert "LLM_PROVIDER" in post(office, b"text").json()["detail"]
