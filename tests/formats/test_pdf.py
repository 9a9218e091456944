import json
from decimal import Decimal

import pypdfium2 as pdfium
import pytest

from app.formats.files import open_file
from app.formats.model import Invoice, Unread
from tests.formats.builders import LETTER, TOTAL, cell, cii, joined, only, pdf, rows, typeset, ubl
from tests.reading.letters import reply

IBAN = "DE89370400440532013000"


@pytest.mark.parametrize("page", [b"", b"/Rotate 90", b"/Rotate 180", b"/Rotate 270/CropBox[30 40 580 790]"])
@pytest.mark.parametrize("turn", [b"", b"0 .7 -.7 0 590 100 cm ", b"-1 0 0 -1 600 800 cm "])
def test_boxes_lie_on_the_page_as_it_is_rendered(page, turn):
    data = pdf(turn + typeset(), page=page)
    shown = pdfium.PdfDocument(data)[0].render(2).to_pil().convert("L")

    letter = only(data)

    patch = shown.crop([round(edge * 2) for edge in cell(letter, TOTAL[1]).box])
    assert rows(letter) == LETTER
    assert sum(patch.histogram()[:128]) > 0.08 * patch.width * patch.height


def test_what_was_typed_into_a_form_is_read():
    field = b"<</Subtype/Widget/FT/Tx/T(sum)/V(99,10)/DA(/Helv 11 Tf)/F 4/Rect[400 696 500 712]>>"
    form = pdf(typeset([["Summe"]]), page=b"/Annots[%s]" % field, catalogue=b"/AcroForm<</Fields[]>>")

    assert rows(only(form)) == [["Summe", "99,10"]]


@pytest.mark.parametrize(
    "xml", [cii(), ubl(), cii("<TotalPrepaidAmount>20</TotalPrepaidAmount>", root="CrossIndustryDocument")]
)
def test_an_e_invoice_gives_what_is_payable_after_prepayments(xml):
    bare, embedded = only(xml), only(joined(pdf(), embedded=xml))

    assert (
        bare.invoice
        == embedded.invoice
        == Invoice(Decimal("80.50"), "EUR", IBAN, False, bare.invoice.quote, buyer="Ida Muster")
    )
    assert rows(bare) == [
        ["Seller:", "Werk AG"],
        ["Customer:", "Ida Muster"],
        ["Invoice number:", "R-7"],
        ["IBAN:", IBAN],
    ]
    assert rows(embedded) == LETTER


@pytest.mark.parametrize("xml", [cii(code=381), ubl("CreditNote")])
def test_a_credit_note_says_that_it_is_one(xml):
    assert only(xml).invoice.is_credit_note


def test_a_broken_e_invoice_is_damaged_unless_it_has_printed_pages():
    broken = cii("<DuePayableAmount>NaN</DuePayableAmount>")

    assert only(broken).unread is Unread.DAMAGED
    assert rows(only(joined(pdf(), embedded=broken))) == LETTER


def test_public_e_invoices_give_their_totals(shared):
    folder = shared / "public/invoices"
    expected = [json.loads(line) for line in (folder / "expected.jsonl").read_text().splitlines()]
    found = [(one, only((folder / one["file"]).read_bytes()).invoice) for one in expected]

    pairs = [((one["total"], one["currency"]), (str(got.payable), got.currency)) for one, got in found if got]
    assert len(pairs) >= 8
    assert [pair for pair in pairs if pair[0] != pair[1]] == []


@pytest.mark.parametrize(
    ("content", "found", "unread"),
    [
        (b"Posten;Betrag\nSaldo;9,00", [["Posten", "Betrag"], ["Saldo", "9,00"]], None),
        (pdf(), LETTER, None),
        (b'<?xml version="1.0" encoding="ANSI"?><a/>', [['<?xml version="1.0" encoding="ANSI"?><a/>']], None),
        (b"\0\1\2", [], Unread.UNSUPPORTED),
    ],
    ids=["table", "pdf", "xml", "unknown"],
)
def test_a_file_inside_a_pdf_is_an_attachment_of_its_own(content, found, unread):
    letter, inner = open_file(joined(pdf(), embedded=content, name="Nachtrag")).attachments

    assert (rows(letter), letter.unread) == (LETTER, None)
    assert (inner.name, rows(inner), inner.unread) == ("Nachtrag", found, unread)


def test_the_settings_that_distiller_embeds_are_no_attachment():
    assert rows(only(joined(pdf(), embedded=b"<< /Level 1.40 >>", name="Press.joboptions"))) == LETTER


def test_an_e_invoice_is_read_despite_an_unknown_charset():
    xml = cii().replace(b"?>", b' encoding="ANSI"?>').replace(b"Werk", b"M\xfchle")

    assert only(joined(pdf(), embedded=xml)).invoice.payable == Decimal("80.50")
    assert rows(only(xml))[0] == ["Seller:", "Mühle AG"]


def test_a_bare_e_invoices_iban_reaches_the_claim():
    (claim,) = reply("Anbei die Rechnung.", attach=cii()).claims

    assert (claim.total, claim.iban) == (Decimal("80.50"), IBAN)
