"""Turn writers' files into a set for `sortroom eval`.

python -m training.build FOLDER WRITER...
"""

import csv
import sys
from collections.abc import Sequence
from email.message import EmailMessage
from pathlib import Path
from random import Random

from app.reading.model import Inquiry
from training import printing, samples
from training.samples import Sample


def as_mail(sample: Sample) -> bytes:
    chance, mail = Random(sample.name), EmailMessage()
    mail["From"], mail["To"], mail["Subject"] = sample.sender, "post@advice.example", sample.subject
    mail["Date"], mail["Message-ID"] = "Tue, 22 Dec 2026 10:00:00 +0100", f"<{sample.name}@mail.example>"
    if sample.in_reply_to:
        mail["In-Reply-To"] = sample.in_reply_to
    body = next((part for part in sample.parts if not part.name), None)
    mail.set_content(body.text if body else "", "html" if body and body.form == "html" else "plain")
    for letter in (part for part in sample.parts if part.name):
        pdf = printing.printed(letter.text, chance)
        pdf = printing.scanned(pdf, chance) if letter.form == "scan" else pdf
        mail.add_attachment(pdf, "application", "pdf", filename=letter.name)
    return bytes(mail)


def build(folder: Path, chosen: Sequence[Sample]) -> None:
    (folder / "mail").mkdir(parents=True, exist_ok=True)
    for sample in chosen:
        (folder / sample.label.file).write_bytes(as_mail(sample))
    labels = (sample.label.model_dump_json(exclude_defaults=True) for sample in chosen)
    (folder / "labels.jsonl").write_text("".join(f"{label}\n" for label in labels), "utf-8")
    with (folder / "inquiries.csv").open("w", newline="", encoding="utf-8") as file:
        table = csv.DictWriter(file, list(Inquiry.model_fields))
        table.writeheader()
        table.writerows(one.model_dump(mode="json") for sample in chosen for one in sample.inquiries)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    build(Path(sys.argv[1]), [sample for writer in sys.argv[2:] for sample in samples.of_writer(writer)])
