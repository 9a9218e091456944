import csv
import io
import json
from datetime import datetime

import openpyxl
import pytest

from tests.documents.books import extract
from tests.formats.builders import zipped

DAMAGED = zipped({"good.txt": b"Entry 1: soap. Entry 2: wax.", "bad.pdf": b"%PDF-1.7 cut"})
DEBT = {
    "type": "object",
    "properties": {
        "amount": {"type": "number"},
        "due": {"type": "string", "format": "date"},
        "reference": {"type": "string"},
        "account": {"type": "integer"},
    },
}


def export(office, job, form, **query):
    path = f"/documents/{job['id']}/records"
    return office.request("GET", path, params={"format": form, **query}).raise_for_status()


def table(answer, **dialect):
    return [*csv.reader(io.StringIO(answer.content.decode("utf-8-sig")), **dialect)]


def sheet(answer):
    return [*openpyxl.load_workbook(io.BytesIO(answer.content)).active.values]


def test_every_export_names_what_was_not_read_and_holds_only_records(office):
    job = extract(office, DAMAGED)

    page, lines, rows, book = (export(office, job, form) for form in ("json", "jsonl", "csv", "xlsx"))

    [gap] = page.json()["gaps"]
    assert (job["status"], page.json()["is_complete"], gap["why"]) == ("completed", False, "damaged")
    assert [*map(json.loads, lines.text.splitlines())] == [
        one | {"not_read": gap["file"]} for one in page.json()["items"]
    ]
    heading, *records = table(rows)
    assert heading == ["entry", "item", "note", "file", "page", "quote", "problems", "not_read"]
    assert [(row[1], row[-2], row[-1]) for row in records] == [
        ("soap", "", gap["file"]),
        ("wax", "", gap["file"]),
    ]
    assert sheet(book)[0][0] == f"Not read, so records may be missing: {gap['file']}"
    assert {one.headers["Sortroom-Complete"] for one in (lines, rows, book)} == {"false"}
    assert not office.get(f"/documents/{job['id']}")["is_complete"]


def test_the_list_tells_a_whole_document_from_one_with_gaps(office):
    extract(office, DAMAGED, name="damaged")
    whole = extract(office, b"Entry 1: soap.", name="whole")

    listed = {one["name"]: one["is_complete"] for one in office.every("/documents")}

    assert listed == {"whole": True, "damaged": False}
    assert export(office, whole, "csv").headers["Sortroom-Complete"] == "true"


@pytest.mark.parametrize("is_cancelled", [False, True])
def test_the_export_of_an_unfinished_document_says_so(office, is_cancelled):
    job = extract(office, b"Entry 1: soap.")
    office.post(f"/jobs/{job['id']}/retry")
    if is_cancelled:
        office.post(f"/jobs/{job['id']}/cancel")

    assert table(export(office, job, "csv"))[1][-1] == "the rest of the document"
    assert [one["is_complete"] for one in office.every("/documents")] == [False]


def test_numbers_and_dates_suit_the_language_and_text_stays_text(office, model):
    debt = {"amount": 12.05, "due": "2026-03-01", "reference": "2026-04-02", "account": 10**17 + 1}
    model.answer = lambda call: {"records": [{"quote": "Soap.", "data": debt}]}
    job = extract(office, b"Soap.", schema=DEBT)

    english, german = export(office, job, "csv"), export(office, job, "csv", language="de")

    account = str(debt["account"])
    assert table(english)[1][:4] == ["12.05", "2026-03-01", "2026-04-02", account]
    assert table(german, delimiter=";") == [
        [*debt, "Datei", "Seite", "Zitat", "Probleme"],
        ["12,05", "01.03.2026", "2026-04-02", account, "book", "1", "Soap.", ""],
    ]
    assert sheet(export(office, job, "xlsx"))[1][:4] == (
        12.05,
        datetime.fromisoformat("2026-03-01"),
        "2026-04-02",
        account,
    )
