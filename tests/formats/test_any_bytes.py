"""Whatever is done to a file, it gives a mail that a database can store."""

import io
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.formats.files import open_file
from app.formats.ocr import tesseract
from app.local.tesseract import fetch_on_demand
from tests.formats import builders as build

PAGE = build.picture(scale=0.6)
FILES = {
    "nothing": b"",
    "mail": build.mail(enclosed=[build.mail("Von: a@b.example\nDatum: 1.1.2026\n\n5,00", Subject="WG: x")]),
    "html": b"<html><table><tr><td colspan=2>a<td>5,00</table>",
    "csv": b'a;b;c\n1;"2";3\n',
    "pdf": build.joined(build.pdf(), embedded=build.cii()),
    "docx": build.docx(f"<tbl><tr><tc>{build.paragraph('5,00')}</tc></tr></tbl>"),
    "xlsx": build.xlsx(lambda book, sheet: sheet.write_row("A1", ["Saldo", 1.5, "=B1"])),
    "zip": build.zipped({"a.txt": "5,00"}),
    "rtf": rb"{\rtf1\ansi a\'fc\u8364?\cell 5,00\row}",
    "msg": build.msg("a", "a@b.example", "5,00", "a.txt", b"text"),
    "winmail": build.winmail(b"<p>5,00", "a.txt", b"text"),
    "smime": build.signed(build.mail()),
    "cii": build.cii(),
    "ubl": build.ubl(),
} | {kind: build.saved(PAGE, kind) for kind in ("JPEG", "PNG", "TIFF", "WEBP")}
EDITS = st.lists(
    st.tuples(st.floats(0, 1), st.integers(0, 12), st.binary(max_size=12)), min_size=1, max_size=4
)


@pytest.fixture(autouse=True, scope="module")
def _without_ocr():
    """Tesseract is only ever given pictures of our own making, so damage cannot reach it."""
    tesseract.find_with(lambda: None)
    yield
    fetch_on_demand()


def edited(data, edits):
    for share, dropped, added in edits:
        at = int(share * len(data))
        data = data[:at] + added + data[at + dropped :]
    return data


def assert_storable(mail):
    documents = (mail.body, *mail.attachments)
    texts = [mail.subject, mail.sender, *mail.thread_ids, *(one.name + one.text for one in documents)]
    assert b"\0" not in "".join(texts).encode()


@pytest.mark.parametrize("kind", FILES)
@settings(derandomize=True, deadline=None, max_examples=25)
@given(EDITS)
def test_a_damaged_file_gives_a_mail(kind, edits):
    assert_storable(open_file(edited(FILES[kind], edits)))


@pytest.mark.parametrize("kind", ["docx", "xlsx"])
@settings(derandomize=True, deadline=None, max_examples=40)
@given(EDITS, st.data())
def test_damage_inside_a_sound_archive_gives_a_mail(kind, edits, data):
    with zipfile.ZipFile(io.BytesIO(FILES[kind])) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    victim = data.draw(st.sampled_from(sorted(members)))

    assert_storable(open_file(build.zipped(members | {victim: edited(members[victim], edits)})))
