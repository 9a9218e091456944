"""Books with numbered entries, and a model that finds them all."""

import json
import re

from tests.formats.builders import joined, pdf, typeset

SCHEMA = {
    "type": "object",
    "properties": {
        "entry": {"type": "integer", "minimum": 1},
        "item": {"type": "string"},
        "note": {"type": "string"},
    },
    "required": ["entry", "item"],
}
PROSE = "The keeper of these accounts wrote down at length what the weather did that day."


def page_lines(number, entries=3):
    first = (number - 1) * entries + 1
    return [
        line
        for entry in range(first, first + entries)
        for line in (f"Entry {entry}: lamp oil.", *[PROSE] * 9)
    ]


def text_book(pages, entries=3):
    return "\f".join("\n".join(page_lines(number, entries)) for number in range(1, pages + 1)).encode()


def pdf_book(pages):
    return joined(*(pdf(typeset([[line] for line in page_lines(number)])) for number in range(1, pages + 1)))


def read_entries(call):
    found = re.finditer(r"Entry (\d+): (.+?)\.", call.text)
    return {
        "records": [
            {"quote": one[0], "data": {"entry": int(one[1]), "item": one[2], "note": None}} for one in found
        ]
    }


def post(office, content, schema=SCHEMA, name="book"):
    source = schema if isinstance(schema, str) else json.dumps(schema)
    return office.request("POST", "/documents", files={"file": (name, content)}, data={"schema": source})


def submit(office, content, **options):
    return post(office, content, **options).raise_for_status().json()["job_id"]


def extract(office, content, **options):
    job_id = submit(office, content, **options)
    office.work()
    return office.job(job_id)


def entries(office, job_id):
    return [(one["data"]["entry"], one["page"]) for one in office.every(f"/documents/{job_id}/records")]


def all_entries(pages):
    return [(entry + 1, entry // 3 + 1) for entry in range(3 * pages)]
