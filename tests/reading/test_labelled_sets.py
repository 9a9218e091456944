import csv
import json
import subprocess
import sys

import pytest

from app.formats.files import open_file
from app.reading.index import InquiryIndex
from app.reading.model import Inquiry
from app.reading.reader import read
from tests.reading.letters import booked


def index_of(folder):
    with (folder / "inquiries.csv").open(encoding="utf-8") as rows:
        return InquiryIndex(Inquiry(**{k: v for k, v in row.items() if v}) for row in csv.DictReader(rows))


def json_lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def test_awkward_mail_is_booked_with_none_wrong_and_none_lost(shared):
    """The large set, `replies`, is scored on its way through the whole system, in `test_main_path`."""
    folder = shared / "awkward"
    index = index_of(folder)
    mails = {path.name: open_file(path.read_bytes()) for path in (folder / "mail").iterdir()}
    readings = (
        read(mail, index.candidates(mail)).model_copy(update={"file": file}) for file, mail in mails.items()
    )

    score = subprocess.run(
        [sys.executable, shared / "score-replies", folder, "--least", "0.8", "-v"],
        input="\n".join(reading.model_dump_json() for reading in readings),
        capture_output=True,
        text=True,
    )

    assert score.returncode == 0, score.stdout


AWKWARD = [
    "nul-byte-in-subject-and-body",
    "human-reply-marked-auto-generated",
    "date-and-phone-after-claim-word",
    "smime-opaque-signed",
    "underscore-section-dividers",
    "pdf-acroform-field-values",
    "pdf-encrypted-empty-password",
    "mixed-number-formats",
    "thread-points-at-other-client",
    "html-reply-and-quote-in-one-div",
    "pdf-fake-bold-doubled-characters",
    "no-message-id-no-date",
    "pdf-stray-bytes-octet-stream",
]


@pytest.mark.parametrize("fault", AWKWARD)
def test_each_oddity_is_read_as_labelled(shared, fault):
    folder = shared / "awkward"
    [label] = [label for label in json_lines(folder / "labels.jsonl") if fault in label["file"]]
    mail = open_file((folder / label["file"]).read_bytes())

    reading = read(mail, index_of(folder).candidates(mail), threshold=0.5)  # Its form is on trial here.

    wanted = {claim["inquiry_id"]: claim["total"] for claim in label["claims"] if label["decision"] == "book"}
    assert (reading.decision, booked(reading)) == (label["decision"], wanted)


def test_each_public_invoice_gives_its_amount_payable(shared):
    folder = shared / "public/invoices"
    expected = {row["file"]: (row["total"], row["currency"]) for row in json_lines(folder / "expected.jsonl")}

    claims = {name: read(open_file((folder / name).read_bytes(), name), []).claims[0] for name in expected}

    assert {name: (str(claim.total), claim.currency) for name, claim in claims.items()} == expected
