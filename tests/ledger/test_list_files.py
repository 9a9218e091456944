import io
import json
import struct
from datetime import date
from decimal import Decimal

import pytest

from app.errors import BadInput
from app.importing.inquiry_list import Options, opened
from app.reading.model import Inquiry
from tests.formats.builders import compound, docx, paragraph, pdf, zipped
from tests.support import commands
from tests.support.workbooks import FORMATS, Styled, changed, ods, xlsx

each_format = pytest.mark.parametrize("save", FORMATS)

HEADER = ["Anfrage-Nr.", "Klient", "Az. Gläubiger", "Betrag", "Gesendet am"]
DAY = date(2026, 3, 4)
MERGED = [
    [Styled("Offene Anfragen", width=5)],
    HEADER,
    ["A-1", Styled("Jörg Weiß", height=2), Styled(4711, style="000000", shown="004711"), 12.5, DAY],
    ["A-2", None, Styled(4711, style='"AZ-"000\\-000', shown="AZ-004-711")],
    ["A-3", "Zoë Lind", 77, Styled(1200, style='#,##0.00 "€"', shown="1.200,00 €")],
]
WANTED = [
    Inquiry(id="A-1", client_name="Jörg Weiß", creditor_reference="004711", amount="12.50", sent_at=DAY),
    Inquiry(id="A-2", client_name="Jörg Weiß", creditor_reference="AZ-004-711"),
    Inquiry(id="A-3", client_name="Zoë Lind", creditor_reference="77", amount=Decimal(1200), currency="EUR"),
]


def read(data, **options):
    with opened(io.BytesIO(data), Options(**options)) as rows:
        return list(rows)


@each_format
def test_a_merged_client_counts_for_each_row(save):
    assert read(save(MERGED)) == read(save(MERGED), sheet="Sheet1") == WANTED


@each_format
def test_a_filter_that_was_left_on_loses_no_inquiry(save):
    assert read(save(MERGED, hidden_row=3, hidden_column=0)) == WANTED


@each_format
def test_an_empty_cell_below_a_merged_one_stays_empty(save):
    table = [HEADER, ["A-1", Styled("Ann Lee", height=2)], ["A-2"], ["A-3"]]

    assert read(save(table))[2].reason == "client_name is empty. Fill it in."


@each_format
def test_a_header_and_an_inquiry_that_are_two_rows_high_count_once(save):
    table = [[Styled(one, height=2) for one in row] for row in (["id", "client"], [], ["A-1", "Ann Lee"], [])]

    assert read(save(table)) == [Inquiry(id="A-1", client_name="Ann Lee")]


@each_format
def test_a_merged_id_is_named_as_the_cause(save):
    first, second = read(save([HEADER, [Styled("A-1", height=2), "Ann Lee"], [None, "Bo Ek"]]))

    assert (first.client_name, second.row) == ("Ann Lee", 3)
    assert second.reason.startswith("id is merged with the row above")


@each_format
def test_a_footnote_mark_does_not_join_an_amount(save):
    [row] = read(save([HEADER, ["A-1", "Ann Lee", None, Styled([("plain", "538"), ("raised", "1")])]]))

    assert '"538¹" is no amount' in row.reason


def locked_xls():
    start = struct.pack("<4H12x", 0x809, 16, 0x600, 5)
    return compound({"Workbook": start + struct.pack("<2H6x", 0x2F, 6)})


def locked_ods():
    kind, manifest = "application/vnd.oasis.opendocument.spreadsheet", "<m><encryption-data/></m>"
    return zipped({"mimetype": kind, "META-INF/manifest.xml": manifest, "content.xml": b"\x81\x07"})


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: compound({"EncryptedPackage": b"x"}), "has a password"),
        (locked_xls, "has a password"),
        (locked_ods, "has a password"),
        (lambda: compound({"WordDocument": b"x"}), "is no XLSX, XLS or ODS"),
        (lambda: docx(paragraph("id")), "is no XLSX, XLS or ODS"),
        (lambda: zipped({"xl/workbook.bin": b"x"}), "XLSB"),
        (lambda: pdf(b""), "is a PDF"),
        (lambda: b"<html><table><tr><td>id", "is HTML or XML"),
        (lambda: b'// export\n[\n{"id": "A-1",\n"client": "Ann"}]', "other text above it"),
        (lambda: xlsx(MERGED)[:-100], "damaged or cut off"),
        (lambda: changed(ods(MERGED), (b"</o:body>", b"")), "damaged or cut off"),
        (lambda: changed(xlsx(MERGED), (b'name="Sheet1"', b'name="A" state="hidden"')), "no visible sheet"),
        (lambda: xlsx([[]] * 60 + MERGED), "starts below row 50"),
        (lambda: ods([]), "is empty"),
    ],
)
def test_a_file_that_cannot_be_used_is_told_its_true_cause(build, cause):
    with pytest.raises(BadInput, match=cause):
        read(build())


@pytest.mark.parametrize("between", [0, 20_000])
def test_a_list_that_two_programs_have_added_to_keeps_its_umlauts(between):
    plain = "".join(f"{n},Ann Lee\n" for n in range(between))
    data = f"id,client\nA,Michał Weiß\n{plain}".encode() + "B,Jörg Weiß\n".encode("cp1252")

    first, *_, last = read(data)

    assert (first.client_name, last.client_name) == ("Michał Weiß", "Jörg Weiß")


def test_no_letter_is_cut_in_two_in_a_long_line():
    items = [{"id": n, "client_name": "ΩŁ€" * 100} for n in range(500)]

    assert {row.client_name for row in read(json.dumps(items, ensure_ascii=False).encode())} == {"ΩŁ€" * 100}


def test_a_dos_umlaut_is_never_dropped_unseen():
    data = "id,client\nA,Eva Müller\n".encode("cp850")

    assert "option encoding" in read(data)[0].reason
    assert read(data, encoding="cp850")[0].client_name == "Eva Müller"


@pytest.mark.parametrize(
    "row", ["A-1,Ann Lee,１２．５０,ＥＵＲ", "A-1,Ann Lee,12.50,EUR.", "A-1,\x1b[32mAnn Lee\x1b[0m,12.50,EUR"]
)
def test_a_row_is_read_however_it_was_typed_or_pasted(row):
    wanted = Inquiry(id="A-1", client_name="Ann Lee", amount=Decimal("12.50"), currency="EUR")

    assert read(f"id,client,amount,currency\n{row}".encode()) == [wanted]


def test_the_api_and_the_command_take_an_ods(office, database_url, tmp_path):
    (tmp_path / "list.ods").write_bytes(ods(MERGED))

    sent = office.request("POST", "/inquiries", files={"file": ("list.ods", ods(MERGED))}).json()
    again = commands.call(["import", "list.ods", "--json"], tmp_path, {"DATABASE_URL": database_url})

    assert (sent["created"], json.loads(again.stdout)["unchanged"]) == (3, 3)


@pytest.mark.parametrize("name", ["merged-client-cells.xlsx", "strict-open-xml.xlsx", "libreoffice.ods"])
def test_an_office_suites_files_read_alike(shared, name):
    clean, other = (read((shared / "faults/lists" / one).read_bytes()) for one in ("clean.xlsx", name))

    assert ([type(row) for row in other], other) == ([Inquiry] * 3, clean)
