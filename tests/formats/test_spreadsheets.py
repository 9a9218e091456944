import struct
from datetime import date

import pytest

from app.formats.model import Unread
from tests.formats.builders import only, rows, zipped
from tests.support.workbooks import FORMATS, Styled, changed, ods, strict

each_format = pytest.mark.parametrize("save", FORMATS)


@each_format
def test_number_formats_tell_amounts_references_and_dates_apart(save):
    cells = [
        Styled(1234.5, style="#,##0.00 [$€-407]", shown="1.234,50 €"),
        Styled(120, style="0.00", shown="120.00"),
        Styled(80, style='0 "CHF"', shown="80 CHF"),
        Styled(815, style="000000", shown="000815"),
        Styled(0.0512, style="0.00%", shown="5,12 %"),
        date(2026, 3, 1),
        4711,
    ]

    assert rows(only(save([cells]))) == [
        ["1234,50 €", "120,00", "80,00 CHF", "000815", "5,12 %", "01.03.2026", "4711"]
    ]


@each_format
def test_nothing_hidden_or_struck_out_is_read(save):
    table = [
        ["Saldo", 7.5, Styled(9.5, "struck"), Styled("8,50", "struck"), 5.5],
        ["Alt", 1.5, 2.5],
        ["Kosten", None, Styled([("struck", "9,00 "), ("plain", "3,00")])],
    ]

    assert rows(only(save(table, hidden_row=1, hidden_column=1))) == [["Saldo", "5,50"], ["Kosten", "3,00"]]


@each_format
def test_a_raised_digit_does_not_join_an_amount(save):
    table = [
        ["Total", Styled([("plain", "£538.20"), ("raised", "1")])],
        ["Costs", "１２.５０²", Styled(3, "raised")],
    ]

    assert rows(only(save(table))) == [["Total", "£538.20¹"], ["Costs", "12.50²", "³"]]


@each_format
def test_a_merged_name_stands_in_each_row_and_a_merged_amount_once(save):
    table = [
        [Styled("Aufstellung", width=3)],
        [Styled("Ann Lee", height=2), "K-1", Styled(30.5, height=2)],
        [None, "K-2"],
        [None, "K-3", 4.5],
    ]

    assert rows(only(save(table))) == [
        ["Aufstellung"],
        ["Ann Lee", "K-1", "30,50"],
        ["Ann Lee", "K-2"],
        ["K-3", "4,50"],
    ]


def test_strict_open_xml_may_spell_a_date_out():
    book = changed(strict([["Stand", 1]]), (b"><v>1</v>", b' t="d"><v>2026-03-01T00:00:00</v>'))

    assert rows(only(book)) == [["Stand", "01.03.2026"]]


def test_an_ods_cell_that_is_repeated_over_the_sheet_is_too_large():
    book = changed(
        ods([["x"]]),
        (b"<t:table-row>", b'<t:table-row t:number-rows-repeated="1000000">'),
        (b't:number-columns-spanned="1"', b't:number-columns-repeated="10"'),
    )

    assert only(book).unread is Unread.TOO_LARGE


def test_an_xlsb_is_read_with_its_amounts():
    def record(kind, data=b""):
        return bytes([kind] if kind < 128 else [kind & 127 | 128, kind >> 7]) + bytes([len(data)]) + data

    def wide(words):
        return struct.pack("<I", len(words)) + words.encode("utf-16-le")

    label = record(6, bytes(8) + wide("Saldo"))
    cells = record(0, bytes(17)) + label + record(5, struct.pack("<IId", 1, 0, 120))
    link = '<Relationship Id="a" Type="worksheet" Target="worksheets/sheet1.bin"/>'
    members = {
        "xl/workbook.bin": record(156, bytes(8) + wide("a") + wide("A")) + record(144) + record(157),
        "xl/_rels/workbook.bin.rels": f"<Relationships>{link}</Relationships>",
        "xl/worksheets/sheet1.bin": record(148, struct.pack("<4I", 0, 0, 0, 1))
        + record(145)
        + cells
        + record(146),
    }

    assert rows(only(zipped(members))) == [["Saldo", "120,00"]]


@pytest.mark.parametrize("name", ["merged-client-cells.xlsx", "strict-open-xml.xlsx", "libreoffice.ods"])
def test_an_office_suites_files_read_alike(shared, name):
    clean, other = (rows(only((shared / "faults/lists" / one).read_bytes())) for one in ("clean.xlsx", name))

    assert (len(other), other) == (4, clean)
