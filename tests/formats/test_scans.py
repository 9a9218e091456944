import random

import pytest
from PIL import Image, ImageChops, ImageDraw, ImageFilter

from app.formats import files, layout
from app.formats.layout import Word
from app.formats.model import Box, Unread
from app.formats.ocr import tesseract
from app.formats.opener import Opener
from app.local.tesseract import fetch_on_demand
from tests.formats.builders import LETTER, TOTAL, cell, joined, only, pdf, picture, rows, saved, typeset


@pytest.fixture
def no_tesseract():
    tesseract.find_with(lambda: None)
    yield
    fetch_on_demand()


def ink_share(page, shown, box):
    scale = shown.width / page.width
    patch = shown.crop([round(edge * scale) for edge in box])
    return sum(patch.histogram()[:128]) / (patch.width * patch.height)


@pytest.mark.parametrize("angle", [4, 90, 177, 263])
def test_a_turned_scan_is_read_and_its_boxes_lie_on_the_page_as_shown(angle):
    shown = picture().rotate(angle, Image.Resampling.BICUBIC, expand=True, fillcolor=255)

    letter = only(saved(shown, "PNG"))

    assert TOTAL in rows(letter)
    assert cell(letter, TOTAL[1]).confidence > 0.8
    assert ink_share(letter.pages[0], shown, cell(letter, TOTAL[1]).box) > 0.1


def test_a_photo_with_a_shadow_and_a_ruled_table_is_read():
    page = picture()
    for top in (322, 377, 432):
        ImageDraw.Draw(page).rectangle((140, top, 1300, top + 55), outline=0, width=3)
    shadow = Image.linear_gradient("L").rotate(90).resize(page.size).point(lambda value: 70 + value * 0.7)

    assert TOTAL in rows(only(saved(ImageChops.multiply(page, shadow), "JPEG")))


def test_a_fax_is_stretched_to_its_true_shape_and_read_to_its_last_page():
    page = (
        picture(scale=2.88).resize((1728, 1107), Image.Resampling.BOX).point(lambda v: 255 * (v > 150), "1")
    )
    blank = Image.new("1", page.size, 1)

    fax = only(saved(blank, "TIFF", save_all=True, append_images=[page], dpi=(204, 98), compression="group4"))

    assert (fax.unread, fax.pages[0].lines) == (None, ())
    assert TOTAL in rows(fax)
    assert fax.pages[1].height / fax.pages[1].width == pytest.approx(4 / 3, abs=0.01)


def test_a_figure_is_as_sure_as_its_weakest_word_with_a_digit():
    words = [("Summe", 0.2), ("1", 0.6), ("200,00", 0.9)]
    boxes = [Box(n * 30, 0, n * 30 + 28, 10) for n in range(3)]

    (line,) = layout.lines(Word(text, box, box, sure) for (text, sure), box in zip(words, boxes, strict=True))

    assert line.cells[0].confidence == 0.6


def test_only_the_scanned_part_of_a_pdf_is_read_by_ocr():
    footer = [["Bank des Hauses, Sitz und Register der Gesellschaft, Vorstand und Aufsichtsrat"]] * 4
    mixed = joined(pdf(typeset([["Anschreiben"]])), pdf(typeset(footer, top=90), picture()))

    letter = only(mixed)

    assert rows(letter) == [["Anschreiben"], *LETTER, *footer]
    assert letter.pages[1].lines[0].cells[0].confidence is not None
    assert letter.pages[1].lines[-1].cells[0].confidence is None


@pytest.mark.parametrize(
    "layer",
    [
        typeset([["Gesamtbetrag", "7.234,56 EUR"]] * 20, mode=3),
        typeset([["%$&/ )(!? #*+~ <>;:"]] * 20, mode=3),
    ],
    ids=["another program's OCR", "junk"],
)
def test_a_text_layer_that_cannot_be_trusted_gives_way_to_ocr(layer):
    assert rows(only(pdf(layer, picture()))) == LETTER


def test_a_picture_without_legible_text_is_unread():
    blurred = picture(scale=1).filter(ImageFilter.GaussianBlur(3))

    assert only(saved(blurred, "JPEG")).unread is Unread.ILLEGIBLE


def test_a_small_picture_is_decoration_unless_it_states_an_amount():
    page = picture()
    greeting, total = page.crop((100, 540, 700, 620)), page.crop((100, 440, 1300, 490))

    assert only(saved(greeting, "PNG")).decorative
    assert rows(only(saved(total, "PNG"))) == [TOTAL]


def test_logos_leaflets_and_stationery_need_no_ocr(no_tesseract):
    red = Image.new("RGB", (600, 150), "red")
    noise = Image.frombytes("L", (500, 500), random.Random(1).randbytes(250_000))

    assert only(saved(red, "PNG")).decorative
    assert only(saved(noise.resize((64, 64)), "GIF")).decorative
    assert only(saved(noise, "JPEG", quality=10), "logo.jpg").decorative
    assert only(pdf(typeset([["Unser Angebot"]]), red)).unread is None
    assert only(pdf(typeset(LETTER * 2), noise)).unread is None


def test_a_scan_says_when_tesseract_is_missing_and_keeps_the_other_pages(no_tesseract):
    letter = only(joined(pdf(), pdf(b"", picture())))

    assert (letter.unread, rows(letter)) == (Unread.NO_TESSERACT, LETTER)


def test_a_tesseract_that_fails_is_the_machines_fault():
    with pytest.raises(ConnectionError, match="Tesseract"):
        files.open_with(saved(picture(scale=1), "PNG"), "scan", Opener(in_child=True, tesseract="false"))


@pytest.mark.parametrize(
    "build",
    [
        lambda: saved(Image.new("1", (9000, 9000)), "PNG"),
        lambda: saved(page := Image.new("1", (500, 500)), "TIFF", save_all=True, append_images=[page] * 400),
        lambda: joined(*[pdf()] * 401),
    ],
    ids=["pixels", "scanned pages", "pages"],
)
def test_past_a_limit_nothing_is_scanned(build, no_tesseract):
    assert only(build()).unread is Unread.TOO_LARGE


@pytest.mark.parametrize(
    ("name", "size", "is_decoration"),
    [
        ("Rubicon_Forderung.png", (700, 600), False),
        ("Logopaedie_Rechnung.png", (700, 600), False),
        ("Designated_account.png", (700, 600), False),
        ("Logo Inkasso.zip/Forderung.png", (700, 600), False),
        ("signature_page.png", (740, 1040), False),
        ("Firmenlogo2.png", (700, 600), True),
        ("LogoNeu.png", (700, 600), True),
        ("mailIcon.png", (700, 600), True),
        ("E-Mail-SIGNATUR.png", (700, 600), True),
    ],
)
def test_only_a_whole_word_of_its_own_name_makes_a_picture_a_logo(name, size, is_decoration, no_tesseract):
    assert only(saved(picture().resize(size), "PNG"), name).decorative == is_decoration
