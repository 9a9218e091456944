"""What a PDF page draws, in order and with its place: texts, paths and pictures, also those inside forms."""

import ctypes
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from app.formats import layout, limits
from app.formats.model import Box

_FAR_AWAY = 100_000
_BAND = 24  # In points: about two lines of text.

Point = tuple[float, float]
Colour = tuple[int, int, int, int]  # Red, green, blue and opacity, each up to 255.


class Sheet:
    """From PDF's coordinates, which run upwards and ignore cropping and rotation, to the page as shown."""

    def __init__(self, page: pdfium.PdfPage) -> None:
        self._left, bottom, right, self._top = page.get_bbox()
        self._size = (right - self._left, self._top - bottom)
        self.quarters: int = page.get_rotation() // 90

    def box(self, bounds: Sequence[float], quarters: int | None = None) -> Box:
        left, bottom, right, top = bounds
        unturned = Box(left - self._left, self._top - top, right - self._left, self._top - bottom)
        quarters = self.quarters if quarters is None else quarters
        return layout.turned(unturned, quarters, *self._size) if quarters else unturned


class Drawn(NamedTuple):
    order: int  # A later one lies on top.
    kind: int
    box: Box  # On the page as it is shown.
    handle: Any
    to_page: pdfium.PdfMatrix | None  # From the form that it is in.

    @property
    def thickness(self) -> float:
        return min(self.box.right - self.box.left, self.box.bottom - self.box.top)

    def switch(self, on: bool) -> None:
        raw.FPDFPageObj_SetIsActive(self.handle, on)

    def discard(self) -> None:
        """Switched off but left in place, a text would still make PDFium skip its twin as a repetition."""
        self.switch(on=False)
        raw.FPDFPageObj_Transform(self.handle, 1, 0, 0, 1, 0, _FAR_AWAY)

    def colour(self, of_stroke: bool = False) -> Colour:
        red, green, blue, opacity = ctypes.c_uint(), ctypes.c_uint(), ctypes.c_uint(), ctypes.c_uint(255)
        get = raw.FPDFPageObj_GetStrokeColor if of_stroke else raw.FPDFPageObj_GetFillColor
        get(self.handle, red, green, blue, opacity)
        return red.value, green.value, blue.value, opacity.value

    def paint(self) -> tuple[bool, float]:
        """Whether a path is filled, and how wide its stroke is on the page."""
        fill, stroke, width = ctypes.c_int(), ctypes.c_int(), ctypes.c_float()
        raw.FPDFPath_GetDrawMode(self.handle, fill, stroke)
        if not stroke.value:
            return bool(fill.value), 0
        raw.FPDFPageObj_GetStrokeWidth(self.handle, width)
        matrix = _matrix(self.handle, self.to_page)
        return bool(fill.value), width.value * math.sqrt(abs(matrix.a * matrix.d - matrix.b * matrix.c))

    def outlines(self) -> list[list[Point]]:
        """The points of each piece of a path, in PDF's coordinates."""
        matrix, x, y = _matrix(self.handle, self.to_page), ctypes.c_float(), ctypes.c_float()
        pieces: list[list[Point]] = []
        for index in range(raw.FPDFPath_CountSegments(self.handle)):
            segment = raw.FPDFPath_GetPathSegment(self.handle, index)
            raw.FPDFPathSegment_GetPoint(segment, x, y)
            if not pieces or raw.FPDFPathSegment_GetType(segment) == raw.FPDF_SEGMENT_MOVETO:
                pieces.append([])
            pieces[-1].append(matrix.on_point(x.value, y.value))
        return pieces


class Places:
    """Finds what overlaps a box without looking at all that is on the page."""

    def __init__(self, drawn: Iterable[Drawn] = ()) -> None:
        self._bands: defaultdict[int, list[Drawn]] = defaultdict(list)
        for one in drawn:
            self.add(one)

    def add(self, one: Drawn) -> None:
        for band in _bands(one.box):
            self._bands[band].append(one)

    def over(self, box: Box) -> Iterator[Drawn]:
        """One may come more than once."""
        return (one for band in _bands(box) for one in self._bands.get(band, ()) if overlap(one.box, box))


def of_page(page: pdfium.PdfPage) -> list[Drawn]:
    sheet, drawn = Sheet(page), list[Drawn]()
    edges = [ctypes.c_float() for _ in range(4)]

    def add(handles: Iterable[Any], to_page: pdfium.PdfMatrix | None, depth: int) -> None:
        for handle in handles:
            kind = raw.FPDFPageObj_GetType(handle)
            if kind == raw.FPDF_PAGEOBJ_FORM and depth < limits.DEPTH:
                count = raw.FPDFFormObj_CountObjects(handle)
                inner = (raw.FPDFFormObj_GetObject(handle, index) for index in range(count))
                add(inner, _matrix(handle, to_page), depth + 1)
            elif raw.FPDFPageObj_GetBounds(handle, *edges):
                bounds = [edge.value for edge in edges]
                if math.isfinite(sum(bounds)):
                    box = sheet.box(to_page.on_rect(*bounds) if to_page else bounds)
                    drawn.append(Drawn(len(drawn), kind, box, handle, to_page))

    add((raw.FPDFPage_GetObject(page, index) for index in range(raw.FPDFPage_CountObjects(page))), None, 0)
    return drawn


def address(handle: Any) -> int:
    """PDFium gives a new handle to the same object each time."""
    return ctypes.addressof(handle.contents) if handle else 0


def overlap(a: Box, b: Box) -> bool:
    return a.left < b.right and b.left < a.right and a.top < b.bottom and b.top < a.bottom


def core(box: Box) -> Box:
    """Without the margin into which underlines and neighbours reach."""
    margin = 0.2 * min(box.right - box.left, box.bottom - box.top)
    return Box(box.left + margin, box.top + margin, box.right - margin, box.bottom - margin)


def _bands(box: Box) -> range:
    first, last = (int(min(max(edge / _BAND, 0), 200)) for edge in (box.top, box.bottom))
    return range(first, last + 1)


def _matrix(handle: Any, to_page: pdfium.PdfMatrix | None) -> pdfium.PdfMatrix:
    own = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(handle, own)
    matrix = pdfium.PdfMatrix.from_raw(own)
    return matrix.multiply(to_page) if to_page else matrix
