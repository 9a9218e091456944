"""PDFs, page by page: from the text layer where it can be trusted, and by OCR for the rest."""

import io
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pypdfium2 as pdfium
from PIL import Image

from app.formats import invoices, layout, limits, text
from app.formats.layout import Word
from app.formats.model import Box, Deferred, Document, Found, Page, Unread, Unreadable
from app.formats.ocr import recognition, scans
from app.formats.opener import Opener, format_of
from app.formats.pdf import drawing, strikes, text_layer

_SCAN_COVERS = 0.15  # Of the page, for pictures to be more than a letterhead.
_STAMP_CHARACTERS = 200  # A scan may carry a stamp as real text, besides a header and a footer.
_MARGIN = 0.14
_OUTLINES = 150  # This many paths, and hardly any text, are type that was turned into shapes.
_PRINT_SETTINGS = ".joboptions"  # Acrobat Distiller embeds them.


def read(data: bytes, name: str, opener: Opener) -> Found:
    try:
        pdf = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        is_locked = "password" in str(error).lower() or "security" in str(error).lower()
        raise Unreadable(Unread.PASSWORD if is_locked else Unread.DAMAGED) from error
    with pdf:
        if len(pdf) > opener.limits.pdf_pages:
            raise Unreadable(Unread.TOO_LARGE)
        pdf.init_forms()
        is_deferred = "pdf" in opener.defers
        letter = (
            Deferred(name, content=data, count=len(pdf)) if is_deferred else _letter(data, pdf, name, opener)
        )
        others = []
        for file_name, content in _embedded(pdf, opener):
            try:
                invoice = invoices.parse(content, opener)
            except (Unreadable, SyntaxError):
                # Of a broken invoice, the printed pages still say what is owed.
                if format_of(content) != "invoices" and not file_name.endswith(_PRINT_SETTINGS):
                    others.append((content, file_name))
                continue
            if letter.invoice is None:
                letter = replace(letter, invoice=invoice)
            elif invoice.payable != letter.invoice.payable:  # Not the same one in another syntax.
                others.append((content, file_name))
    return [letter, *(one for other in others for one in opener.open(*other))]


def _letter(data: bytes, pdf: pdfium.PdfDocument, name: str, opener: Opener) -> Document:
    pages = tuple(opener.pages(data, len(pdf), lambda index: read_page(pdf, index, opener)))
    faults = (page.unread for page in pages)
    unread = next(filter(None, faults), None if any(page.lines for page in pages) else Unread.ILLEGIBLE)
    return Document(name, pages, unread)


def cut(data: bytes, indexes: list[int]) -> bytes:
    """A PDF of these pages. Some scanners list every page's picture on each, and the others' must go."""
    out = io.BytesIO()
    with (
        pdfium.PdfDocument(data) as whole,
        pdfium.PdfDocument.new() as part,
        pdfium.PdfDocument.new() as clean,
    ):
        part.import_pages(whole, indexes)
        for page in part:
            # A page that has changed lists only what it uses. This shape is neither filled nor stroked.
            pdfium.raw.FPDFPage_InsertObject(page, pdfium.raw.FPDFPageObj_CreateNewRect(0, 0, 0, 0))
            page.gen_content()
        clean.import_pages(part)
        clean.save(out)
    return out.getvalue()


def draw(data: bytes, index: int, longest_side: int) -> Image.Image:
    with pdfium.PdfDocument(data) as pdf:
        pdf.init_forms()
        page = pdf[index]
        # PDFium rounds the size up.
        picture: Image.Image = page.render((longest_side - 0.01) / max(page.get_size())).to_pil()
        return picture.convert("RGB")


def read_pages(path: Path, indexes: range, opener: Opener) -> Iterator[tuple[Page, Unread | None]]:
    with pdfium.PdfDocument(path) as pdf:
        pdf.init_forms()
        for index in indexes:
            yield read_page(pdf, index, opener)


def read_page(pdf: pdfium.PdfDocument, index: int, opener: Opener) -> tuple[Page, Unread | None]:
    """One page, and why some of it gave no text. It needs no other page, and keeps nothing open."""
    page = pdf[index]
    struck = strikes.annotated(page)
    page = _flattened(page, pdf, index)
    try:
        layer = text_layer.read(page, struck)
        try:
            words = _with_scanned_words(page, layer.words, opener)
            has_missed_a_picture = layer.is_pictured_over and words is layer.words
            is_obscured = layer.is_obscured or has_missed_a_picture or any(word.is_struck for word in words)
            unread = Unread.OBSCURED if is_obscured else None
        except Unreadable as refusal:
            words, unread = layer.words, refusal.why
        return Page(layout.lines(words), index + 1, *page.get_size()), unread
    finally:
        page.close()


def _flattened(page: pdfium.PdfPage, pdf: pdfium.PdfDocument, index: int) -> pdfium.PdfPage:
    """What was typed into a form or stamped on the page becomes text only by flattening and reloading."""
    if pdfium.raw.FPDFPage_Flatten(page, pdfium.raw.FLAT_NORMALDISPLAY) != pdfium.raw.FLATTEN_SUCCESS:
        return page
    page.close()
    return pdf[index]


def _with_scanned_words(page: pdfium.PdfPage, layer: list[Word], opener: Opener) -> list[Word]:
    if text_layer.is_junk(layer):
        return _legible(_scan(page, opener))
    width, height = page.get_size()
    sheet = drawing.Sheet(page)
    images = list(page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE]))
    places = [sheet.box(_bounds(image)) for image in images]
    is_pictured = (
        sum((box.right - box.left) * (box.bottom - box.top) for box in places) > _SCAN_COVERS * width * height
    )
    body = [word for word in layer if _MARGIN < word.shown.top / height < 1 - _MARGIN]
    if not is_pictured:
        is_drawn = _length(body) < 20 and (
            (images and not layer) or len(list(page.get_objects([pdfium.raw.FPDF_PAGEOBJ_PATH]))) > _OUTLINES
        )
        if not is_drawn:
            return layer
    if any(math.prod(image.get_px_size()) > 3 * limits.PIXELS for image in images):
        raise Unreadable(Unread.TOO_LARGE)
    texts = list(page.get_objects([pdfium.raw.FPDF_PAGEOBJ_TEXT]))
    invisible = pdfium.raw.FPDF_TEXTRENDERMODE_INVISIBLE
    if sum(pdfium.raw.FPDFTextObj_GetTextRenderMode(one) == invisible for one in texts) > len(texts) / 2:
        return _legible(_scan(page, opener))  # A scanner's own OCR does not say how sure it is.
    if _length([word for word in body if any(_holds(box, word.shown) for box in places)]) > _STAMP_CHARACTERS:
        return layer  # Printed over a picture of the stationery.
    is_leaflet = layer and places and all(_is_colourful(page, box) for box in places[:20])
    if is_leaflet:
        return layer
    for one in texts:  # Real text is exact, so OCR is shown only the rest.
        pdfium.raw.FPDFTextObj_SetTextRenderMode(one, invisible)
    scan = _scan(page, opener)
    if scan.is_blank or (not scan.is_legible and _length(body) > _STAMP_CHARACTERS):
        return layer
    if min(scan.angle, 360 - scan.angle) > 45:  # The two run different ways, and share no line.
        below = max(width, height)
        layer = [
            w._replace(box=w.box._replace(top=w.box.top + below, bottom=w.box.bottom + below)) for w in layer
        ]
    return _legible(scan) + layer


def _scan(page: pdfium.PdfPage, opener: Opener) -> recognition.Scan:
    opener.expect_ocr()
    width, height = page.get_size()
    picture = page.render(recognition.LONG_SIDE / max(width, height), grayscale=True).to_pil()
    return recognition.read(picture, width, height, opener)


def _legible(scan: recognition.Scan) -> list[Word]:
    if not scan.is_legible:
        raise Unreadable(Unread.ILLEGIBLE)
    return scan.words


def _is_colourful(page: pdfium.PdfPage, box: Box) -> bool:
    scale = 200 / max(page.get_size())
    left, top, right, bottom = (min(max(round(edge * scale), 0), 200) for edge in box)
    return scans.is_colourful(page.render(scale).to_pil().crop((left, top, right + 1, bottom + 1)))


def _bounds(image: pdfium.PdfObject) -> Sequence[float]:
    """An object inside a form is placed in that form's own coordinates."""
    bounds: Sequence[float] = image.get_bounds()
    while image := image.container:
        bounds = image.get_matrix().on_rect(*bounds)
    return bounds


def _holds(outer: Box, inner: Box) -> bool:
    return outer.left <= inner.left <= outer.right and outer.top <= inner.top <= outer.bottom


def _length(words: Sequence[Word]) -> int:
    return sum(len(word.text) for word in words)


def _embedded(pdf: pdfium.PdfDocument, opener: Opener) -> Iterator[tuple[str, bytes]]:
    if pdf.count_attachments() > opener.limits.parts:
        raise Unreadable(Unread.TOO_LARGE)
    for index in range(pdf.count_attachments()):
        name, content = "", b""  # Without content, it ends as damaged.
        with suppress(pdfium.PdfiumError):
            attachment = pdf.get_attachment(index)
            name = text.clean(attachment.get_name())
            content = bytes(attachment.get_data())
        opener.unpack(len(content))
        yield name or "attachment", content
