"""The words of a PDF with their places. This runs native code: call it through the sandbox."""

from collections.abc import Iterator

import pypdfium2 as pdfium  # type: ignore[import-untyped]

from app.formats import layout, limits, text
from app.formats.model import Box, Document, Page, Unread

_SCAN_COVERS = 0.3  # Of the page, for an image to be a letter and not a logo.
_STAMP_CHARACTERS = 200  # A scan may carry a fax header or a page number as real text.


def read(data: bytes, name: str) -> Document:
    try:
        pdf = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        return Document(name, unread=Unread.PASSWORD if "password" in str(error).lower() else Unread.DAMAGED)
    with pdf:
        if len(pdf) > limits.PDF_PAGES:
            return Document(name, unread=Unread.TOO_LARGE)
        pdf.init_forms()
        pages, unread = [], None
        for index in range(len(pdf)):
            page = _flattened(pdf, index)
            words = list(_words(page))
            pages.append(Page(layout.lines(words), index + 1, *page.get_size()))
            if sum(len(word.text) for word in words) < _STAMP_CHARACTERS and _is_scan(page):
                unread = Unread.SCANNED
            page.close()
    return Document(name, tuple(pages), unread if any(page.lines for page in pages) else Unread.SCANNED)


def _flattened(pdf: pdfium.PdfDocument, index: int) -> pdfium.PdfPage:
    """What was typed into a form or stamped on the page becomes text only by flattening and reloading."""
    page = pdf[index]
    if pdfium.raw.FPDFPage_Flatten(page, pdfium.raw.FLAT_NORMALDISPLAY) != pdfium.raw.FLATTEN_SUCCESS:
        return page
    page.close()
    return pdf[index]


def _words(page: pdfium.PdfPage) -> Iterator[layout.Word]:
    characters = page.get_textpage()
    count = characters.count_chars()
    # Text that is drawn sideways, to be shown on a turned page, is read the way most of it runs.
    angles = [
        pdfium.raw.FPDFText_GetCharAngle(characters, index) for index in range(0, count, count // 15 + 1)
    ]
    turns = [round(angle / 1.5708) % 4 for angle in angles]
    turn = max(turns, key=turns.count, default=0)
    width, height = page.get_size()[:: -1 if page.get_rotation() % 180 else 1]
    letters, box = "", Box(0, 0, 0, 0)
    for index in range(count):
        letter = chr(pdfium.raw.FPDFText_GetUnicode(characters, index)).replace("\x02", "-")
        here = (
            None
            if letter.isspace()
            else _upright(characters.get_charbox(index, loose=True), turn, width, height)
        )
        if letters and (here is None or not layout.touches(box, here)):
            yield layout.Word(text.clean(letters), box)
            letters = ""
        if here is not None:
            box = layout.union(box, here) if letters else here
            letters += letter
    if letters:
        yield layout.Word(text.clean(letters), box)


def _upright(box: tuple[float, float, float, float], turn: int, width: float, height: float) -> Box:
    left, bottom, right, top = box
    match turn:
        case 1:
            return Box(height - top, width - right, height - bottom, width - left)
        case 2:
            return Box(width - right, bottom, width - left, top)
        case 3:
            return Box(bottom, left, top, right)
    return Box(left, height - top, right, height - bottom)


def _is_scan(page: pdfium.PdfPage) -> bool:
    width, height = page.get_size()
    bounds = (image.get_bounds() for image in page.get_objects(filter=[pdfium.raw.FPDF_PAGEOBJ_IMAGE]))
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in bounds)
    return bool(covered > _SCAN_COVERS * width * height)
