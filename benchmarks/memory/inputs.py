"""The costliest files that the limits let in: just inside each limit, and past it where size allows."""

import io
import json
import random
import zipfile
from collections.abc import Callable, Iterable
from itertools import count

import xlwt
from PIL import Image

from app.formats import limits
from app.importing.inquiry_list.model import MOST_ROWS
from app.reading.case import MOST_CHARACTERS
from app.settings import MEGABYTE
from tests.documents import books
from tests.formats import builders as build

LIMIT = limits.FILE_BYTES - 20_000
ATTACHED = int(LIMIT * 0.69)  # What is left after base64, and after Zendesk's share.


def noise(size: int) -> bytes:
    return random.Random(0).randbytes(size)


def padded(pdf: bytes, size: int) -> bytes:
    return pdf + b"\n%" + noise((size - len(pdf)) // 2 - 50).hex().encode() + b"\n" + pdf[-40:]


def page(pixels: int, mode: str) -> Image.Image:
    width = int((pixels * 0.75) ** 0.5)
    return build.picture().resize((width, pixels // width), Image.Resampling.NEAREST).convert(mode)


def scan(size: int = ATTACHED) -> bytes:
    """Two pages in colour at 600 dpi."""
    return padded(build.joined(*[build.pdf(b"", page(35_000_000, "RGB"))] * 2), size)


def photo(kind: str, mode: str, size: int = 0, **options: object) -> bytes:
    data = build.saved(page(limits.PIXELS, mode), kind, **options)
    return data + noise(max(size - len(data), 0))


def table_pdf() -> bytes:
    """As many pages and characters as a mail may have, nearly all of them amounts in cells of their own."""
    per_page = limits.MAIL_CHARACTERS // limits.MAIL.pdf_pages // 6 - 10
    cells = b"\n".join(
        b"BT /F 8 Tf %d %d Td (%d,%02d) Tj ET" % (30 + n % 10 * 55, 770 - n // 10 * 14, n % 9 + 1, n % 100)
        for n in range(per_page)
    )
    return build.joined(*[build.pdf(cells)] * limits.MAIL.pdf_pages)


def workbook(rows: Iterable[Iterable[object]]) -> bytes:
    return build.xlsx(lambda _, sheet: [sheet.write_row(y, 0, row) for y, row in enumerate(rows)])


def text_mail(subtype: str, line: str, size: int) -> bytes:
    head = f"From: post@bank.example\nSubject: Konto\nContent-Type: text/{subtype}; charset=utf-8\n\n"
    return (head + line * (size // len(line))).encode()


def attached(**files: bytes) -> bytes:
    return build.mail(files=files)


def texts(line: str, size: int) -> bytes:
    """Attachments that are each within the limit of a document."""
    return attached(**{f"part{n}": (line * (size // 2 // len(line) - 1)).encode() for n in range(2)})


Files = dict[str, Callable[[], bytes]]

PICTURES: Files = {
    "scan": lambda: attached(scan=scan()),
    "bare scan": lambda: scan(LIMIT),
    "progressive JPEG": lambda: attached(photo=photo("JPEG", "RGB", ATTACHED, progressive=True)),
    "PNG": lambda: attached(photo=photo("PNG", "RGB", compress_level=1)),
    "PNG with alpha": lambda: attached(photo=photo("PNG", "RGBA", ATTACHED, compress_level=1)),
    "TIFF of 16 bits": lambda: attached(photo=photo("TIFF", "I;16", compression="tiff_lzw")),
    "WebP": lambda: attached(photo=photo("WEBP", "RGB", method=0)),
}
TEXTS: Files = {
    "PDF of tables": lambda: attached(tables=padded(table_pdf(), ATTACHED)),
    "amounts": lambda: texts("1,00  " * 9 + "2,00\n", limits.MAIL_CHARACTERS),
    "prose": lambda: texts("Die Forderung ist noch offen. " * 3 + "\n", MOST_CHARACTERS - 1000),
    "one line": lambda: texts("1,00 ", MOST_CHARACTERS - 1000),
    "short sentences": lambda: texts("Ab? " * 20 + "Ab?\n", MOST_CHARACTERS - 1000),
    "short lines": lambda: texts("1\n", limits.MAIL_CHARACTERS),
    "text body": lambda: text_mail("plain", "Zinsen  1,00 EUR\n", LIMIT),
    "HTML body": lambda: text_mail("html", "<tr><td>Zinsen</td><td>1,00 EUR</td></tr>", LIMIT),
}
PACKED: Files = {
    "workbook": lambda: attached(book=workbook([[y + 0.25] * 10 for y in range(limits.MAIL.cells // 10)])),
    "DOCX": lambda: attached(letter=build.docx("<p/>" * (limits.MAIL.text_bytes // 4 - 100))),
    "ZIP of scans": lambda: attached(
        all=build.zipped({"noise": noise(30 * MEGABYTE), "scan": build.pdf(b"", build.picture())})
    ),
    "ZIP of texts": lambda: attached(
        all=build.zipped({str(n): "1\n" * 190_000 for n in range(limits.MAIL.parts - 50)})
    ),
}
ZENDESK: Files = {"scan for Zendesk": scan}
DOCUMENTS: Files = {
    # One character past Latin-1 doubles what a text takes in memory.
    "text book": lambda: "€".encode() + books.text_book(LIMIT // 2200)[:LIMIT],
    "PDF book": lambda: padded(books.pdf_book(2000), LIMIT),
    "scanned book": lambda: scan(LIMIT),
    "workbook book": lambda: workbook([[f"Entry {y}", *[y] * 9] for y in range(39_000)]),
}


def _lines(lines: Iterable[str]) -> bytes:
    out = io.BytesIO()
    for _, line in zip(range(MOST_ROWS - 1), lines, strict=False):
        if out.tell() + len(line) > LIMIT:
            break
        out.write(line.encode())
    return out.getvalue()


def _csv(note: int) -> bytes:
    return b"id,client_name,note\n" + _lines(f"Q-{n:030},Imke Sandvoss,{'x' * note}\n" for n in count())


def _json(note: int) -> bytes:
    items = ({"id": f"Q-{n}", "client_name": "Imke Sandvoss", "note": "x" * note} for n in count())
    return b"[" + _lines(f"{json.dumps(item)}," for item in items)[:-1] + b"]"


def _xlsx(rows: int) -> bytes:
    """Its texts are all different, and at half a million rows nearly fill the 60 MB that they may have."""
    main = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    words = ["id", "client_name", *(f"Q-{n:042}" for n in range(2 * rows - 2))]
    strings = "".join(f"<si><t>{word}</t></si>" for word in words)
    cells = "".join(
        f'<row ht="20"><c t="s"><v>{2 * y}</v></c><c t="s"><v>{2 * y + 1}</v></c></row>' for y in range(rows)
    )
    with zipfile.ZipFile(io.BytesIO(workbook([["id"]]))) as empty:
        members = {name: empty.read(name) for name in empty.namelist()}
    members["xl/sharedStrings.xml"] = f"<sst {main}>{strings}</sst>"
    members["xl/worksheets/sheet1.xml"] = f"<worksheet {main}><sheetData>{cells}</sheetData></worksheet>"
    room = LIMIT - len(build.zipped(members)) - 100_000
    return build.zipped(members | {"xl/media/image1.png": noise(room)})


def _xls(rows: int) -> bytes:
    """With 32,000 rows it has nearly the 5 MB that it may."""
    book, out = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("List")
    for y in range(rows):
        for x, cell in enumerate([f"Q-{y}", "Imke Sandvoss", *range(14)] if y else ["id", "client_name"]):
            sheet.write(y, x, cell)
    book.save(out)
    return out.getvalue()


# Of each form, the list with the most rows, and one that is quick to import.
LISTS: dict[str, Files] = {
    "CSV": {"long CSV": lambda: _csv(0), "wide CSV": lambda: _csv(50_000)},
    "JSON": {"long JSON": lambda: _json(0), "wide JSON": lambda: _json(50_000)},
    "XLSX": {"long XLSX": lambda: _xlsx(500_000), "short XLSX": lambda: _xlsx(1000)},
    "XLS": {"long XLS": lambda: _xls(32_000), "short XLS": lambda: _xls(1000)},
}
