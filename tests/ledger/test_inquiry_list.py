import csv
import io
import json
import zipfile
from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from xlsxwriter import Workbook

from app.errors import BadInput, TooLarge
from app.importing.inquiry_list import Options, Refusal, mapping, opened
from app.reading.model import Inquiry
from tests.support.xls import xls

HEADER = ["id", "client_name", "creditor_reference", "amount", "currency", "letter", "sent_at"]
CLEAN = [
    ["A-1", "Jörg Weiß", "004711", "1234.50", "EUR", "claim_request", "2026-03-04"],
    ["A-2", "Zoë Lind", "77;1,2", "80.00", "EUR", "settlement_offer", "2026-03-25"],
]
WANTED = [Inquiry(**dict(zip(HEADER, row, strict=True))) for row in CLEAN]


def read(data, **options):
    with opened(io.BytesIO(data), Options(**options)) as rows:
        return list(rows)


def as_csv(rows, delimiter=",", encoding="utf-8"):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue().encode(encoding)


def as_xlsx(**sheets):
    """A cell is a value, or a value and its number format."""
    file = io.BytesIO()
    with Workbook(file, {"in_memory": True, "default_date_format": "dd.mm.yyyy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for y, row in enumerate(rows):
                for x, cell in enumerate(row):
                    value, *pattern = cell if isinstance(cell, tuple) else (cell,)
                    sheet.write(y, x, value, *(book.add_format({"num_format": one}) for one in pattern))
    return file.getvalue()


def column(field, *cells, save=as_csv, **options):
    """The value read from each cell, or the reason for its refusal."""
    rows = [["id", "client_name", field], *([f"A-{n}", "Ann Lee", cell] for n, cell in enumerate(cells))]
    found = read(save(rows), **options)
    return [row.reason if isinstance(row, Refusal) else getattr(row, field) for row in found]


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_separator_and_encoding_make_no_difference(delimiter, encoding):
    assert read(as_csv([HEADER, *CLEAN], delimiter, encoding)) == WANTED


def test_a_german_export_reads_like_a_clean_file_and_says_what_it_left_out():
    export = """sep=;
Offene Anfragen, Stand März

ANFRAGE-NR.;Name;Vorname;Az. Gläubiger;Betrag (€);Schreiben;Gesendet am;Notiz
A-1;Weiß;Jörg;004711;1.234,50;Forderungsanfrage;04.03.26;eilt
;;;;;;;
A-2;Lind;Zoë;"77;1,2";80,- €;Vergleichsangebot;25. März 2026
Summe;;;;1.314,50;;;
"""
    with opened(io.BytesIO(export.encode("cp1252"))) as rows:
        assert list(rows) == WANTED
    assert (rows.layout.ignored_columns, rows.layout.skipped_rows) == (["Notiz"], [8])


def test_another_code_page_is_refused_until_it_is_named():
    data = as_csv([HEADER, *CLEAN], encoding="cp850")
    assert "option encoding" in read(data)[0].reason
    assert read(data, encoding="cp850") == WANTED


@pytest.mark.parametrize("save", [lambda rows: as_xlsx(Notes=[["hello"]], List=rows), xls])
def test_a_workbook_keeps_the_zeros_that_only_a_number_format_shows(save):
    first = ["A-1", "Jörg Weiß", (4711, "000000"), 1234.5, "EUR", "Anfrage", (46085, "dd.mm.yyyy")]
    assert read(save([["Our list"], [], HEADER, first, CLEAN[1]])) == WANTED


def test_numbers_in_a_workbook_are_references_as_shown_unless_digits_are_lost():
    cells = [4711, (4711, '"AZ-"000\\-000'), (4711, "#,##0.00"), 1234567890123456, date(2026, 12, 1)]
    *kept, rounded, dated = column("creditor_reference", *cells, save=lambda rows: as_xlsx(List=rows))
    assert kept == ["4711", "AZ-004-711", "4711"]
    assert "digits are lost" in rounded
    assert "turned into the date" in dated


def test_two_sheets_with_lists_need_a_choice():
    book = as_xlsx(March=[HEADER, CLEAN[0]], April=[HEADER, CLEAN[1]])
    with pytest.raises(BadInput, match="option sheet"):
        read(book)
    assert read(book, sheet="April") == WANTED[1:]


def test_json_takes_numbers_nulls_and_a_single_object():
    item = {"id": 17, "client_name": "Ann Lee", "creditor_reference": 10**19, "amount": 0.1, "letter": None}
    wanted = Inquiry(id="17", client_name="Ann Lee", creditor_reference=str(10**19), amount=Decimal("0.10"))
    for shape in (item, [item], {"items": [item], "next": None}):
        assert read(json.dumps(shape).encode()) == [wanted]
    assert [row.row for row in read(json.dumps([3, item | {"id": [1]}]).encode())] == [1, 2]


def test_json_longer_than_the_buffer_loses_no_item():
    items = [{"id": n, "client_name": "Ann Lee", "note": "x" * 30_000} for n in range(100)]
    assert [row.id for row in read(json.dumps(items).encode())] == [str(n) for n in range(100)]


@pytest.mark.parametrize(
    "cell",
    ["1234.5", "1.234,50 €", "EUR 1,234.50", "Fr. 1'234.50", "1\xa0234,50", "1234.5000000001", "1,2345E+03"],
)
def test_amounts_are_read_in_any_spelling(cell):
    assert column("amount", cell) == [Decimal("1234.50")]


@pytest.mark.parametrize(
    "cell", ["4.3.2026", "2026/03/04", "2026-03-04T23:10:00Z", "March 4th, 2026", "04-Mar-26", "46085"]
)
def test_dates_are_read_in_any_spelling(cell):
    assert column("sent_at", cell) == [date(2026, 3, 4)]


def test_an_ambiguous_amount_is_settled_by_its_column_or_an_option_and_never_guessed():
    assert column("amount", "1.234", "5,50")[0] == 1234
    assert column("amount", "1.234", decimal="comma") == [1234]
    assert "two decimals" in column("amount", "1.234", "5.50")[0]
    assert "option decimal" in column("amount", "1.234", "7")[0]
    assert "option decimal" in column("amount", "1.234", "5,50", "5.50")[0]


def test_an_ambiguous_date_is_settled_by_its_column_or_an_option_and_never_guessed():
    assert column("sent_at", "01/02/2026", "13/02/2026")[0] == date(2026, 2, 1)
    assert column("sent_at", "01/02/2026", "02/13/2026")[0] == date(2026, 1, 2)
    assert column("sent_at", "01/02/2026", dates="month-first") == [date(2026, 1, 2)]
    assert "option dates" in column("sent_at", "01/02/2026", "2026-02-13")[0]


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        (",Ann Lee,1", "id is empty"),
        ("A-9, ,1", "client_name is empty"),
        ("A-9,Ann\0Lee", "NUL"),
        (f"A-9,{'n' * 501}", "longer than 500"),
        ("A-9,Ann Lee,1.23E+15", "digits are lost"),
        ("A-9,Ann Lee,#NV", "spreadsheet's error"),
        ("A-9,Ann Lee,1,soon", "no amount"),
        ("A-9,Ann Lee,1,£5,EUR", "is in GBP"),
        ("A-9,Ann Lee,1,5,EUR,postcard", "no kind of letter"),
        ("A-9,Ann Lee,1,5,EUR,,31.02.2026", "no date"),
        ("A-9,Lee, Ann,1,5,EUR,,2026-01-01", "more cells than the header"),
        (",".join(CLEAN[0]), "repeats row 2"),
    ],
)
def test_a_bad_row_is_refused_by_number_and_costs_no_other(row, reason):
    *good, refusal = read(as_csv([HEADER, *CLEAN]) + row.encode())
    assert (good, refusal.row) == (WANTED, 4)
    assert reason in refusal.reason


def test_rows_that_differ_under_one_id_are_both_refused():
    first, good, second = read(as_csv([HEADER, *CLEAN, ["A-1", "Ann Lee"]]))
    assert good == WANTED[1]
    assert "row 4" in first.reason
    assert "row 2" in second.reason


def test_a_mapping_names_unknown_columns_and_outranks_known_ones():
    data = b"Wer,Kennziffer,id,Typ\nAnn Lee,A-1,99,privat"
    columns = mapping(["client_name=wer", "id=Kennziffer", "letter="])
    assert read(data, columns=columns) == [Inquiry(id="A-1", client_name="Ann Lee")]
    with pytest.raises(BadInput, match="no column for amount"):
        read(data, columns=columns | {"amount": "Wieviel"})
    with pytest.raises(BadInput, match="FIELD=HEADING"):
        mapping(["colour=Farbe"])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is empty"),
        (b"id,Wer\n1,Ann Lee", "client_name=HEADING"),
        (b"id,client,Betrag,Saldo\n", "could both be amount"),
        (b'id,client,note\n1,Ann Lee,"open\n2,Bo Ek,', "Row 2 has a quotation mark"),
        (b'[{"id": 1, "client_name": "Ann Lee"}, {"id": 2', "item 2"),
        (b"[" * 100_000, "JSON is broken"),
        (b"PK\x03\x04 and no more", "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_used_gives_no_row_at_all(data, message):
    with pytest.raises(BadInput, match=message), opened(io.BytesIO(data)):
        pass


def test_a_zip_bomb_is_refused_before_it_is_unpacked():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/styles.xml", b" " * 11 * 2**20)
    with pytest.raises(TooLarge):
        read(file.getvalue())


@st.composite
def damaged(draw):
    as_json = json.dumps([dict(zip(HEADER, row, strict=True)) for row in CLEAN]).encode()
    data = draw(st.sampled_from([as_csv([HEADER, *CLEAN]), as_json, XLSX, xls([HEADER, *CLEAN])]))
    at = draw(st.integers(0, len(data)))
    return data[:at] + draw(st.binary(max_size=8)) + data[at + draw(st.integers(0, 8)) :]


XLSX = as_xlsx(List=[HEADER, *CLEAN])
CELLS = st.text(max_size=12) | st.text("0123456789.,-/ E+€'()", max_size=12) | st.floats() | st.none()
TABLES = st.lists(st.lists(CELLS, min_size=5, max_size=5).map(lambda cells: ["A", "Ann", *cells]), max_size=3)
JSON = TABLES.map(lambda rows: json.dumps([dict(zip(HEADER, row, strict=True)) for row in rows]).encode())


@settings(derandomize=True, deadline=None, database=None, max_examples=600)
@given(st.binary() | damaged() | JSON | TABLES.map(lambda rows: as_csv([HEADER, *rows])))
def test_any_bytes_give_rows_refusals_or_bad_input(data):
    try:
        rows = read(data)
    except BadInput as error:
        assert str(error).encode()
    else:
        assert all("\\u0000" not in row.model_dump_json() for row in rows)


@pytest.mark.parametrize(
    ("heading", "cell", "more"),
    [
        ("Geburtsdatum", "25.04.1961", {"date_of_birth": "1961-04-25"}),
        ("Bestritten", "ja", {"is_disputed": True}),
        ("Title", "Judgment of 3 March 2024", {"title": "Judgment of 3 March 2024"}),
        ("Title", "Prof. Dr.", {}),
        ("metadata", '{"case": 9}', {"metadata": {"case": 9}}),
        ("metadata", "shelf 4", {"metadata": "shelf 4"}),
    ],
)
def test_a_further_column(heading, cell, more):
    [row] = read(as_csv([[*HEADER, heading], [*CLEAN[0], cell]]))

    assert getattr(row, "more", {}) == more


@pytest.mark.parametrize(
    "further", [{"is_disputed": "perhaps"}, {"ground": ["gas"]}, {"interest_until": 5.5}]
)
def test_a_further_cell_that_cannot_be_read_refuses_no_row(further):
    [row] = read(json.dumps([dict(zip(HEADER, CLEAN[0], strict=True)) | further]).encode())

    assert (row.id, row.more, [one.reason.split()[0] for one in row.faults]) == ("A-1", {}, [*further])
