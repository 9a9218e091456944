import csv
import subprocess
import sys

import pytest

from app.formats.files import open_file
from app.reading.index import InquiryIndex
from app.reading.model import Inquiry
from app.reading.reader import read


@pytest.mark.parametrize(("name", "least"), [("replies", "0.7"), ("awkward", "0.9")])
def test_labelled_mail_is_booked_with_none_wrong_and_none_lost(shared, name, least):
    with (shared / name / "inquiries.csv").open(encoding="utf-8") as rows:
        index = InquiryIndex(Inquiry(**{k: v for k, v in row.items() if v}) for row in csv.DictReader(rows))
    mails = {path.name: open_file(path.read_bytes()) for path in (shared / name / "mail").iterdir()}
    readings = (
        read(mail, index.candidates(mail)).model_copy(update={"file": file}) for file, mail in mails.items()
    )

    score = subprocess.run(
        [sys.executable, shared / "score-replies", shared / name, "--least", least, "-v"],
        input="\n".join(reading.model_dump_json() for reading in readings),
        capture_output=True,
        text=True,
    )

    assert score.returncode == 0, score.stdout
