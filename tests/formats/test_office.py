import io
import struct
import zipfile
from datetime import date

import pytest

from app.formats.files import open_file
from app.formats.model import Unread
from tests.formats.builders import (
    TOTAL,
    compound,
    docx,
    mail,
    only,
    paragraph,
    picture,
    rows,
    saved,
    xlsx,
    zipped,
)


def test_a_word_file_is_read_as_it_would_print():
    box = f"<txbxContent>{paragraph('Akte 7')}</txbxContent>"
    body = (
        f"<p><r><AlternateContent><Choice>{box}</Choice><Fallback>{box}</Fallback></AlternateContent></r></p>"
        "<p><pPr><tabs><tab/></tabs></pPr><r><t>Offen</t><tab/></r><del><r><delText>9,00</delText></r></del>"
        "<r><rPr><vanish/></rPr><t>8,00</t></r><ins><r><t>5,</t></r></ins><r><t>00</t></r></p>"
        f"<tbl><tr><tc>{paragraph('Zinsen')}{paragraph('Kosten')}</tc>"
        f"<tc>{paragraph('1,00')}{paragraph('2,00')}</tc></tr></tbl>"
    )

    letter = only(docx(body, {"word/header1.xml": f"<hdr>{paragraph('Werk AG')}</hdr>"}))

    assert rows(letter) == [
        ["Werk AG"],
        ["Akte 7"],
        ["Offen", "5,00"],
        ["Zinsen", "1,00"],
        ["Kosten", "2,00"],
    ]


def test_a_scan_pasted_into_a_word_file_is_read():
    more = {
        "word/_rels/document.xml.rels": '<all><one Id="a" Target="media/1.png"/></all>',
        "word/media/1.png": saved(picture(), "PNG"),
    }

    letter, scan = open_file(docx('<p><r><blip embed="a"/></r></p>', more), "a.docx").attachments

    assert (letter.unread, scan.name) == (None, "a.docx/1.png")
    assert TOTAL in rows(scan)


def test_odt_and_rtf_keep_their_tables_and_drop_their_deletions():
    content = (
        "<text><tracked-changes><p>9,00</p></tracked-changes><table><table-row><table-cell><p>Gebühr</p>"
        "</table-cell><table-cell><p><span>5</span>,00<s/>€</p></table-cell></table-row></table></text>"
    )
    odt = zipped({"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": content})
    rtf = rb"{\rtf1\ansi\trowd Geb\'fchr\cell {\deleted 9,00}5,00 \'80\cell\row}"

    assert rows(only(odt)) == rows(only(rtf)) == [["Gebühr", "5,00 €"]]


@pytest.mark.parametrize(
    ("heading", "value", "style", "written"),
    [
        ("Wert", 1234.5, "#,##0.00 [$€-407]", "1234,50 €"),
        ("Wert", -12, "[$CHF-807] #,##0", "-12,00 CHF"),
        ("Wert", 120, "#,##0.00", "120,00"),
        ("Wert", 0.1 + 0.2, "General", "0,30"),
        ("Betrag", 120, "General", "120,00"),
        ("Forderung Nr.", 4711, "General", "4711"),
        ("Betrag", "1200.5", "@", "1200,50"),
        ("Betrag", "1,200.5", "@", "1,200.50"),
        ("Betrag in Cent", 12050, "General", "12050"),
        ("Datum", 46082, "General", "01.03.2026"),
        ("Akte", 815, "000000", "000815"),
        ("Akte", "00815", "@", "00815"),
        ("Zinsen", 0.0512, "0.00%", "5,12 %"),
        ("Stand", date(2026, 3, 1), "mm/dd/yy", "01.03.2026"),
    ],
)
def test_a_number_is_written_as_what_it_is(heading, value, style, written):
    def fill(book, sheet):
        sheet.write_column("A1", [heading, value], book.add_format({"num_format": style}))

    assert rows(only(xlsx(fill))) == [[heading], [written]]


def test_hidden_cells_are_left_out_and_a_sum_never_worked_out_is_not_nought():
    def fill(book, sheet):
        sheet.write_column("A1", [1.5, 2, "=SUM(A1:A2)", "=A1*2", "old"])
        sheet.write("B1", "internal")
        sheet.set_row(4, options={"hidden": True})
        sheet.set_column("B:B", options={"hidden": True})
        hidden = book.add_worksheet()
        hidden.write("A1", 999)
        hidden.hide()

    assert rows(only(xlsx(fill))) == [["1,50"], ["2,00"], ["3,50"], ["=A1*2"]]


def test_an_xls_is_read_with_its_amounts():
    def record(kind, data=b""):
        return struct.pack("<HH", kind, len(data)) + data

    def start(kind):
        return record(0x809, struct.pack("<HH12x", 0x600, kind))

    def book(offset):
        return start(5) + record(0x85, struct.pack("<IHBB", offset, 0, 1, 0) + b"A") + record(0xA)

    label = record(0x204, struct.pack("<4HB", 0, 0, 0, 5, 0) + b"Saldo")
    sheet = start(0x10) + label + record(0x203, struct.pack("<3Hd", 0, 1, 0, 120)) + record(0xA)

    assert rows(only(compound({"Workbook": book(len(book(0))) + sheet}))) == [["Saldo", "120,00"]]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("title", ["", "Aufstellung, Stand heute\n\n", "sep=;\n"])
@pytest.mark.parametrize("delimiter", ";,\t|")
def test_a_csv_gives_the_same_cells_however_it_was_saved(encoding, title, delimiter):
    table = [["Akte", "Gebühr"], ["007", "1,50"], ["008", "2,50"]]
    lines = (delimiter.join(f'"{value}"' for value in row) for row in table)

    assert rows(only((title + "\r\n".join(lines)).encode(encoding)))[-3:] == table


def test_a_whole_number_under_a_heading_for_money_is_an_amount():
    assert rows(only(b"Akte;Saldo\n4711;80"))[1] == ["4711", "80,00"]


def test_prose_with_commas_and_amounts_is_no_csv():
    prose = "Hauptforderung 100,00 EUR\nZinsen 2,50 EUR\nGesamt 102,50 EUR"

    assert only(prose.encode()).text == prose


def test_an_archive_gives_each_member_and_one_bad_member_costs_only_itself():
    archive = zipped({"__MACOSX/._a": b"\0", "a.pdf": b"%PDF-cut", "in.zip": zipped({"b.txt": "Saldo"})})

    found = [(one.name, one.unread, one.text) for one in open_file(mail(files={"z": archive})).attachments]

    assert found == [
        ("z", None, ""),
        ("z/a.pdf", Unread.DAMAGED, ""),
        ("z/in.zip", None, ""),
        ("z/in.zip/b.txt", None, "Saldo"),
    ]


def nested(depth):
    return zipped({"z": nested(depth - 1)}) if depth else b"text"


def locked():
    archive = bytearray(zipped({"a.txt": "text"}))
    archive[archive.index(b"PK\x01\x02") + 8] |= 1
    return bytes(archive)


@pytest.mark.parametrize(
    ("build", "why"),
    [
        (locked, Unread.PASSWORD),
        (lambda: compound({"EncryptedPackage": b"x"}), Unread.PASSWORD),
        (lambda: compound({"WordDocument": b"x"}), Unread.UNSUPPORTED),
        (
            lambda: zipped({"word/document.xml": '<!DOCTYPE d [<!ENTITY a "b">]><d>&a;</d>'}),
            Unread.UNSUPPORTED,
        ),
        (lambda: nested(25), Unread.TOO_DEEP),
        (lambda: zipped({"a": bytes(51 * 2**20)}), Unread.TOO_LARGE),
        (lambda: zipped({str(n): bytes(40 * 2**20) for n in range(3)}), Unread.TOO_LARGE),
        (lambda: zipped({str(n): "text" for n in range(301)}), Unread.TOO_LARGE),
    ],
)
def test_a_container_that_is_not_opened_says_why(build, why):
    assert open_file(build()).attachments[-1].unread is why


@pytest.mark.parametrize(("paid", "rest"), [("500,00", "0,00"), ("200", "300,00"), ("500 EUR", "=A2-A3")])
def test_a_difference_does_not_pass_over_a_number_stored_as_text(paid, rest):
    book = xlsx(lambda _, sheet: sheet.write_column("A1", ["Betrag", 500, paid, "=A2-A3"]))

    assert rows(only(book))[-1] == [rest]


def test_a_nought_that_excel_worked_out_is_believed():
    book = zipfile.ZipFile(io.BytesIO(xlsx(lambda _, sheet: sheet.write_row("A1", ["Saldo", "=MAX(0,-1)"]))))
    members = {name: book.read(name).replace(b'fullCalcOnLoad="1"', b"") for name in book.namelist()}

    assert rows(only(zipped(members | {"xl/calcChain.xml": "<calcChain/>"}))) == [["Saldo", "0,00"]]


def test_more_sums_than_are_worked_out_mark_the_sheet():
    book = xlsx(lambda _, sheet: sheet.write_column("A1", [1, *["=A1"] * 201]))

    assert only(book).unread is Unread.TOO_LARGE


def test_two_members_of_one_name_are_both_read():
    archive = zipped({"one.txt": "Erste", "two.txt": "Zweite"}).replace(b"two.txt", b"one.txt")

    assert [one.text for one in open_file(archive).attachments] == ["", "Erste", "Zweite"]


@pytest.mark.parametrize(
    "words",
    [
        rb"\strike 9,00 \'80\strike0 5,00",
        rb"\striked1 9,00\plain 5,00",
        rb"{\strike 9,{\b 00}\u8364?}5,00",
        rb"{\strike 9,00{\strike0 5,}9}00",
        rb"{\v 9,00 \{}{\strike0\vertalt 5,00}",
    ],
)
def test_rich_text_drops_what_is_struck_out_however_it_is_switched(words):
    assert only(rb"{\rtf1 Offen %s}" % words).text == "Offen 5,00"


def test_an_odt_drops_what_a_style_strikes_out():
    def style(name, line="", parent=""):
        properties = f'<text-properties text-line-through-style="{line}"/>' if line else ""
        return f'<style name="{name}" parent-style-name="{parent}">{properties}</style>'

    content = (
        f"<d>{style('T1', 'solid')}{style('T2', 'none')}{style('P1', parent='Old')}"
        '<p>Offen <span style-name="T1">9,<span>00</span> EUR</span>5,00</p>'
        '<p style-name="P1">8,00 <span style-name="T2">EUR</span> 7,00</p></d>'
    )
    members = {"content.xml": content, "styles.xml": f"<d>{style('Old', 'solid')}</d>"}

    letter = only(zipped({"mimetype": "application/vnd.oasis.opendocument.text"} | members))

    assert rows(letter) == [["Offen 5,00"], ["EUR"]]


def test_a_spreadsheet_drops_a_cell_that_is_struck_out():
    def fill(book, sheet):
        sheet.write_row("A1", ["Saldo", 9.5, 5.5])
        sheet.write("B1", 9.5, book.add_format({"font_strikeout": True}))

    assert rows(only(xlsx(fill))) == [["Saldo", "5,50"]]
