"""How fast one core opens, looks up and reads a mail.

python -m benchmarks.reading
"""

import io
import os
import time
from collections.abc import Callable, Sequence
from decimal import Decimal
from email.message import EmailMessage
from statistics import median

import pypdfium2 as pdfium
from PIL import Image

from app.formats.files import open_file
from app.local.tesseract import fetch_on_demand
from app.reading.index import InquiryIndex
from app.reading.model import Decision, Inquiry
from app.reading.reader import read

INQUIRIES = 1000
ROUNDS = 3
SYLLABLES = ("ber", "lin", "hau", "sen", "kor", "mal", "dit", "wen", "tor", "gul")
PROSE = (
    "Wir danken Ihnen für Ihr Schreiben und für die freundliche Zusammenarbeit in dieser Sache.",
    "Bitte geben Sie bei Zahlungen und im Schriftverkehr stets das oben genannte Zeichen an.",
    "Für Rückfragen stehen wir Ihnen an allen Werktagen gern auch am Telefon zur Verfügung.",
)


def inquiry(number: int) -> Inquiry:
    surname = "".join(SYLLABLES[int(digit)] for digit in f"{number:03}").title()
    return Inquiry(
        id=str(number),
        client_name=f"Ida {surname}",
        creditor_name="Musterbank AG",
        creditor_email="post@bank.example",
        creditor_reference=f"MB-{700_000 + 137 * number}",
        currency="EUR",
    )


def letter(asked: Inquiry) -> list[tuple[str, ...]]:
    return [
        ("Musterbank AG",),
        (f"Unser Zeichen: {asked.creditor_reference}",),
        (f"Forderung gegen Frau {asked.client_name}",),
        ("Sehr geehrte Damen und Herren,",),
        ("unsere Forderung setzt sich zum 01.03.2026 wie folgt zusammen:",),
        ("Hauptforderung", "1.200,00 EUR"),
        ("Zinsen", "30,06 EUR"),
        ("Kosten", "4,50 EUR"),
        ("Gesamtforderung", "1.234,56 EUR"),
        *((sentence,) for sentence in PROSE * 4),
        ("Mit freundlichen Grüßen",),
    ]


def text_pdf(asked: Inquiry) -> bytes:
    drawing = b"\n".join(
        b"BT /F 11 Tf %d %d Td (%s) Tj ET" % (60 + 340 * column, 760 - 20 * row, cell.encode("cp1252"))
        for row, cells in enumerate(letter(asked))
        for column, cell in enumerate(cells)
    )
    return (
        b"%%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
        b"2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 4 0 R/Resources<</Font<</F"
        b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>>>>>>>endobj\n"
        b"4 0 obj<</Length %d>>stream\n%s\nendstream endobj\ntrailer<</Root 1 0 R>>"
    ) % (len(drawing), drawing)


def scanned_pdf(asked: Inquiry) -> bytes:
    page, scan = pdfium.PdfDocument(text_pdf(asked))[0].render(300 / 72).to_pil(), io.BytesIO()
    page.convert("L").rotate(1.5, Image.Resampling.BICUBIC, fillcolor=255).save(scan, "PDF", resolution=300)
    return scan.getvalue()


def mail(asked: Inquiry, attach: Callable[[Inquiry], bytes] | None) -> bytes:
    message = EmailMessage()
    message["From"], message["Subject"] = asked.creditor_email, "Ihre Anfrage"
    message.set_content("Anbei unser Schreiben." if attach else "\n".join(map("   ".join, letter(asked))))
    if attach:
        message.add_attachment(attach(asked), "application", "pdf", filename="Schreiben.pdf")
    return message.as_bytes()


def seconds_each(mails: Sequence[bytes], index: InquiryIndex) -> float:
    started = time.perf_counter()
    for raw in mails:
        opened = open_file(raw)
        reading = read(opened, index.candidates(opened))
        if reading.decision is not Decision.BOOK or reading.claims[0].total != Decimal("1234.56"):
            raise SystemExit(f"A mail was not booked as written, so its time means nothing: {reading.doubts}")
    return (time.perf_counter() - started) / len(mails)


def main() -> None:
    if hasattr(os, "sched_setaffinity"):  # The child and Tesseract inherit it.
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    fetch_on_demand()
    inquiries = [inquiry(number) for number in range(INQUIRIES)]
    index = InquiryIndex(inquiries)
    for title, attach, count, target in (
        ("text mail", None, 200, 1 / 50),
        ("mail with a text PDF", text_pdf, 60, 1 / 20),
        ("mail with a scanned page", scanned_pdf, 2, 3),
    ):
        mails = [mail(asked, attach) for asked in inquiries[:count]]
        seconds_each(mails[:1], index)
        each = median(seconds_each(mails, index) for _ in range(ROUNDS))
        print(f"{title:26}{each * 1000:8.1f} ms{1 / each:8.1f} a second   target {target * 1000:.0f} ms")


if __name__ == "__main__":
    main()
