"""Where the letters of a scan begin."""

from random import Random

import pypdfium2 as pdfium
import pytest

from app.formats.files import open_file
from app.formats.pdf import pages
from app.reading.splitting import boundaries
from tests.formats.builders import mail
from training import batches, printing


def test_the_tuning_writers_post_is_cut_where_its_letters_begin():
    wanted = wrong = 0
    for batch in batches.batches("ba", is_typed=True):
        found = {start.page for start in boundaries.find(open_file(batch.pdf))}
        wanted, wrong = wanted + len(batch.letters) - 1, wrong + len(found ^ batch.letters.keys())

    assert wanted > 50
    assert wrong <= 0.05 * wanted


@pytest.mark.parametrize(
    "first", [b"595 0 0 842 0 0 cm /I1 Do", b"0 0 9 9 re f", b""], ids=["scan", "typed", "blank"]
)
def test_a_page_that_is_cut_out_takes_no_picture_of_another_along(first):
    """Some scanners list all of their pictures in one dictionary, which every page shares."""
    pixels = [Random(number).randbytes(40_000) for number in (1, 2)]
    image = b"<</Subtype/Image/Width 200/Height 200/ColorSpace/DeviceGray/BitsPerComponent 8/Length 40000>>"
    drawn = [first, b"595 0 0 842 0 0 cm /I2 Do"]
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R 4 0 R]/Count 2/MediaBox[0 0 595 842]>>",
        *(b"<</Type/Page/Parent 2 0 R/Resources 9 0 R/Contents %d 0 R>>" % number for number in (5, 6)),
        *(b"<</Length %d>>stream\n%s\nendstream" % (len(one), one) for one in drawn),
        *(b"%sstream\n%s\nendstream" % (image, one) for one in pixels),
        b"<</XObject<</I1 7 0 R/I2 8 0 R>>>>",
    ]
    body = b"".join(b"%d 0 obj\n%s\nendobj\n" % one for one in enumerate(objects, 1))
    scan = b"%%PDF-1.4\n%strailer<</Root 1 0 R>>" % body

    second = pages.cut(scan, [1])

    assert len(pages.cut(scan, [0])) < (50_000 if b"I1" in first else 10_000)
    [picture] = pdfium.PdfDocument(second)[0].get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE])
    assert bytes(picture.get_data(decode_simple=True)) == pixels[1]
    assert len(second) < 50_000


def test_a_creditors_own_figure_keeps_its_attachments_together():
    first, second, *_ = (one.text for one in batches.of_writer("ba"))
    both = {"letters.pdf": printing.printed(f"{first}\n~~~\n{second}", Random(0))}

    assert len(boundaries.find(open_file(mail("Anbei.", both)))) == 2
    assert boundaries.find(open_file(mail("Offen sind 489,32 EUR.", both))) == []


def test_a_creditors_statement_on_the_back_of_its_letter_stays_with_it_in_any_language():
    text = """Crédit Mosan
Dossier 7731 204 556
Vous trouverez au verso le décompte.
~~~
Décompte 05/11/2026
Virement : 3008 7336 0100
Total exigible | 3 608,14"""

    assert boundaries.find(open_file(mail("Ci-joint.", {"a.pdf": printing.printed(text, Random(0))}))) == []


def test_an_enclosed_mail_with_no_subject_is_no_letter_of_its_own():
    inner = b"From: a@bank.example\nTo: b@bank.example\n\nSaldo 5,00 EUR"

    assert (
        boundaries.find(open_file(mail("Anbei.", {"a.pdf": printing.printed("Auszug", Random(0))}, [inner])))
        == []
    )
