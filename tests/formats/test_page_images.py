import io

import pytest
from PIL import Image

from app.formats.files import open_file
from app.formats.page_images import page_image
from tests.formats.builders import TOTAL, joined, mail, pdf, picture, saved, typeset, zipped


def sideways_photo():
    exif = Image.Exif()
    exif[0x0112] = 6
    return saved(picture().convert("RGB").rotate(90, expand=True), "JPEG", exif=exif)


def fax():
    page = picture()
    squat = page.resize((page.width, page.height // 2))
    blank = Image.new(squat.mode, squat.size, "white")
    return saved(blank, "TIFF", dpi=(200, 100), save_all=True, append_images=[squat])


@pytest.mark.parametrize("make", [lambda: joined(pdf(typeset([["Anlage"]])), pdf()), sideways_photo, fax])
def test_a_cells_box_lies_on_its_words_in_the_image_of_a_nested_page(make):
    original = mail(files={"note.txt": b"Guten Tag", "all.zip": zipped({"letter": make()})})
    attachments = open_file(original).attachments
    page = attachments[-1].pages[-1]
    box = next(cell.box for line in page.lines for cell in line.cells if cell.text == TOTAL[1])

    shown = Image.open(io.BytesIO(page_image(original, len(attachments) - 1, page.number, 1000)))

    assert (shown.format, max(shown.size)) == ("JPEG", 1000)
    assert shown.width / shown.height == pytest.approx(page.width / page.height, rel=0.01)
    patch = shown.convert("L").crop([round(edge * shown.width / page.width) for edge in box])
    assert sum(patch.histogram()[:160]) > 0.08 * patch.width * patch.height


@pytest.mark.parametrize(("attachment", "page"), [(0, 1), (1, 0), (1, 2), (2, 1), (3, 1), (-1, 1)])
def test_what_has_no_such_page_gives_no_image(attachment, page):
    original = mail(files={"note.txt": b"Guten Tag", "letter.pdf": pdf(), "broken.pdf": b"%PDF-1.7 cut"})

    assert page_image(original, attachment, page) is None
