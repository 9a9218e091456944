"""Long documents with a numbered entry on each page, and a model that finds every one."""

import json
import re

from tests.support.llm_schemas import emptiest

SCHEMA = {"type": "object", "properties": {"entry": {"type": "string"}}, "required": ["entry"]}
PROSE = "The parties met again, went through the papers in turn, and agreed on nothing new.\n" * 30


def entries(book, pages):
    return [f"{book}-{page}" for page in range(pages)]


def post_book(office, book, pages):
    text = "\n".join(f"Entry {entry} is open.\n{PROSE}" for entry in entries(book, pages))
    form = {"files": {"file": (f"book-{book}.txt", text.encode())}, "data": {"schema": json.dumps(SCHEMA)}}
    return office.request("POST", "/documents", **form).raise_for_status().json()["job_id"]


def find_entries(call):
    if "records" not in call.schema["properties"]:
        return emptiest(call.schema)
    found = re.finditer(r"Entry (\S+) is open\.", call.text)
    return {"records": [{"quote": one[0], "data": {"entry": one[1]}} for one in found]}
