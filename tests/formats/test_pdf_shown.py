"""Of a PDF or a scan, only what the page shows is read."""

import io

import pypdfium2 as pdfium
import pytest
from PIL import Image, ImageDraw

from app.formats.model import Unread
from app.formats.opener import Opener
from tests.formats.builders import LETTER, TOTAL, only, pdf, picture, rows, saved, typeset
from tests.reading.letters import booked, reply

# The total stands on the line at 612, from 400 to 469.
BOX = b"396 608 80 15 re f "
WHITE, BLACK = b"q 1 g " + BOX + b"Q ", b"q 0 g " + BOX + b"Q "
LINE = b"q 399 615.5 m 470 615.5 l S Q "
QUAD = b"/Rect[399 609 470 622]/QuadPoints[399 622 470 622 399 609 470 609]"
WITHOUT = [row[:1] if row == TOTAL else row for row in LETTER]
STATES = b"/ExtGState<</Half<</ca .3/CA .3>>/Marker<</BM/Multiply>>/None<</ca 0>>>>"


def text(words, x=400, y=612):
    return b"BT /F 11 Tf %d %d Td (%s) Tj ET " % (x, y, words.encode())


def pixels(shades):
    return b"q 80 0 0 15 396 608 cm BI /W %d /H 1 /CS /G /BPC 8 ID %s EI Q " % (len(shades), shades)


def letter(over=b"", under=b"", page=b"", table=LETTER):
    data = pdf(under + typeset(table) + b" " + over, page=page)
    return data.replace(b"/Resources<<", b"/Resources<<" + STATES)


def annotated(kind, more=QUAD):
    return letter(page=b"/Annots[<</Subtype/%s/F 4%s>>]" % (kind, more))


def in_a_form(data):
    """As a program that puts pages on stationery leaves them."""
    source, whole = pdfium.PdfDocument(data), pdfium.PdfDocument.new()
    form, page = source.page_as_xobject(0, whole).as_pageobject(), whole.new_page(700, 900)
    form.transform(pdfium.PdfMatrix().scale(0.9, 0.9).translate(70, 40))
    page.insert_obj(form)
    page.gen_content()
    return saved_pdf(whole)


def saved_pdf(document):
    out = io.BytesIO()
    document.save(out)
    return out.getvalue()


HIDDEN = {
    "white box": letter(WHITE),
    "black box": letter(BLACK),
    "careless box": letter(b"1 g 396 612.5 80 12 re f"),
    "broad stroke": letter(b"14 w 396 616 m 476 616 l S"),
    "picture": letter(pixels(b"\xf0")),
    "black on black": letter(under=BLACK),
    "white on white": letter(b"1 g " + text(TOTAL[1]), table=WITHOUT),
    "transparent": letter(b"/None gs " + text(TOTAL[1]), table=WITHOUT),
    "not painted": letter(b"3 Tr " + text(TOTAL[1]), table=WITHOUT),
    "off the page": letter(text(TOTAL[1], x=700), table=WITHOUT),
    "line": letter(LINE),
    "line drawn first": letter(under=LINE),
    "double line": letter(b".4 w 399 615 m 470 615 l 399 617 m 470 617 l S"),
    "thin rectangle": letter(b"399 615 71 .7 re f"),
    "sloping line": letter(b"1 0 0 RG 398 611 m 472 621 l S"),
    "strike-out annotation": annotated(b"StrikeOut"),
    "box, turned page": letter(WHITE, page=b"/Rotate 90/CropBox[30 40 580 790]"),
    "line, turned page": letter(LINE, page=b"/Rotate 270"),
    "line, sideways text": letter(LINE, under=b"0 .7 -.7 0 590 100 cm "),
    "box in a form": in_a_form(letter(WHITE)),
    "line in a form": in_a_form(letter(LINE)),
}
SHOWN = {
    "underline": letter(b"399 610.5 m 470 610.5 l 399 608.5 m 470 608.5 l S"),
    "rule above": letter(b"50 621 m 550 621 l S"),
    "grid": letter(b"50 606 500 22 re 390 606 m 390 628 l 50 628 m 50 606 l 550 606 l S"),
    "frame as a filled path": letter(b"396 608 80 15 re 397 609 78 13 re f*"),
    "shaded row": letter(under=b"q .8 g 50 606 500 22 re f Q "),
    "shading that ends in the text": letter(under=b"q .8 g 50 600 500 16 re f Q "),
    "white on a band": letter(b"0 0 .4 rg " + BOX + b"1 g " + text(TOTAL[1]), table=WITHOUT),
    "white on a picture": letter(pixels(b"\x20") + b"1 g " + text(TOTAL[1]), table=WITHOUT),
    "transparent highlight": letter(b"/Half gs 1 1 0 rg " + BOX),
    "marker pen": letter(b"/Marker gs 1 1 0 RG 12 w 396 616 m 476 616 l S"),
    "highlight annotation": annotated(b"Highlight", QUAD + b"/C[1 1 0]"),
    "underline annotation": annotated(b"Underline"),
    "veil over the page": letter(b"/Half gs .5 g 0 0 600 800 re f"),
    "line across the page": letter(b".7 G 100 300 m 500 700 l S"),
    "white line behind": letter(under=b"q 1 G " + LINE + b"Q "),
    "typed again on a cover": letter(WHITE + text(TOTAL[1])),
    "line under a cover": letter(LINE + WHITE + text(TOTAL[1])),
    "bold by printing twice": letter(text(TOTAL[1]) + b"/Half gs " + BOX),
}


@pytest.mark.parametrize("how", HIDDEN)
def test_an_amount_that_is_covered_or_struck_out_is_not_read(how):
    document = only(HIDDEN[how])

    assert (rows(document), document.unread) == (WITHOUT, None)


@pytest.mark.parametrize("how", SHOWN)
def test_rules_shading_and_highlights_hide_nothing(how):
    document = only(SHOWN[how])

    assert (rows(document), document.unread) == (LETTER, None)


def test_a_watermark_hides_nothing():
    document = only(letter(b".8 g BT /F 90 Tf .8 .6 -.6 .8 250 480 Tm (KOPIE) Tj ET"))

    assert (TOTAL[1] in document.text, document.unread) == (True, None)


@pytest.mark.parametrize(
    "correction",
    [
        WHITE + text("884,20 EUR"),
        WHITE + text("884,20 EUR", x=409),
        b"q 1 g 396 612.5 80 12 re f Q " + text("884,20 EUR", x=409),
        WHITE + text("994,20 EUR") + WHITE + text("884,20 EUR"),
        pixels(b"\xff\x80\xff\x80") + text("884,20 EUR"),
        LINE + text("884,20 EUR", x=480),
    ],
    ids=["box", "box, indented", "careless box", "twice", "picture", "line"],
)
def test_the_amount_that_replaces_another_is_booked(correction):
    data = letter(correction, table=[*[[""]] * 4, ["Gesamtforderung:", TOTAL[1]]])

    assert booked(reply("Anbei unser Schreiben.", attach=data)) == {"A": "884.20"}


def test_a_cover_takes_only_its_own_words_out_of_a_sentence():
    data = pdf(text("Offen sind 999,00 555,00 EUR", x=100) + b"1 g 151 608 37 15 re f")

    assert [" ".join(row) for row in rows(only(data))] == ["Offen sind 555,00 EUR"]


@pytest.mark.parametrize(
    "over",
    [
        b"1 g 408.8 608 6.5 15 re f",
        b"399 615.5 m 416 615.5 l S",
        b"10 615.5 m 590 615.5 l S",
        pixels(b"\xff\0" * 8),
    ],
    ids=["one digit covered", "half struck out", "a rule or a strike", "a picture of something else"],
)
def test_an_amount_whose_fate_is_unclear_goes_to_a_person(over):
    assert "obscured" in reply("Anbei unser Schreiben.", attach=letter(over)).doubts


@pytest.mark.parametrize("how", ["underline", "grid", "shaded row"])
def test_an_ordinary_page_is_not_rendered(how, monkeypatch):
    monkeypatch.delattr(pdfium.PdfPage, "render")

    (document,) = Opener(in_child=True).open(SHOWN[how], "letter")

    assert rows(document) == LETTER


@pytest.mark.parametrize("line", [LINE, b"397 613 m 472 619 l S"], ids=["level", "sloping"])
@pytest.mark.parametrize(
    "wrap", [lambda scan: saved(scan, "PNG"), lambda scan: pdf(b"", scan)], ids=["png", "pdf"]
)
def test_a_scan_with_an_amount_struck_out_goes_to_a_person(line, wrap):
    scan = picture(typeset() + b" " + line).rotate(2, Image.Resampling.BICUBIC, fillcolor=255)

    assert only(wrap(scan)).unread is Unread.OBSCURED


def test_a_scan_with_an_underlined_total_in_a_ruled_table_is_read():
    scan = picture(typeset() + b" 399 610 m 470 610 l S")
    ImageDraw.Draw(scan).rectangle((140, 432, 1300, 487), outline=0, width=3)

    document = only(saved(scan, "PNG"))

    assert (TOTAL in rows(document), document.unread) == (True, None)
