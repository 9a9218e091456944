"""Lines that may strike out text on a PDF page: drawn ones, and strike-out annotations."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from app.formats.model import Box
from app.formats.pdf import drawing
from app.formats.pdf.drawing import Drawn, Places, Point, Sheet

_THICKEST = 3  # In points. More is a cover, a shaded row or a highlighter.
_SHORTEST = 3
_MOST_POINTS = 2000  # A path of more is a drawing.
_LEAST_OPACITY = 128
# In heights of the word's ink.
_THROUGH = (0.15, 0.8)  # From its top: below lie underlines, and above it overlines.
_MOST_SLOPE = 2.5
_OVERSHOOT = 3

Bounds = tuple[float, float, float, float]  # In PDF's coordinates.


class Strike(NamedTuple):
    bounds: Bounds
    drawn: Drawn | None  # An annotation has none.


def annotated(page: pdfium.PdfPage) -> list[Strike]:
    """Call it before the page is flattened. Many have no appearance of their own, and are then lost."""
    strikes: list[Strike] = []
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        is_shown = not raw.FPDFAnnot_GetFlags(annotation) & raw.FPDF_ANNOT_FLAG_HIDDEN
        if is_shown and raw.FPDFAnnot_GetSubtype(annotation) == raw.FPDF_ANNOT_STRIKEOUT:
            strikes += (Strike(bounds, None) for bounds in _marked(annotation))
        raw.FPDFPage_CloseAnnot(annotation)
    return strikes


def drawn_over(texts: Sequence[Drawn], drawn: Sequence[Drawn], sheet: Sheet) -> Iterator[Strike]:
    """The thin, straight pieces of paths that reach into a text."""
    paths = [one for one in drawn if one.kind == raw.FPDF_PAGEOBJ_PATH]
    cores = Places(one._replace(box=drawing.core(one.box)) for one in texts if paths)
    for path in paths:
        if not any(cores.over(path.box)) or raw.FPDFPath_CountSegments(path.handle) > _MOST_POINTS:
            continue
        is_filled, width = path.paint()
        if width > _THICKEST or path.colour(of_stroke=not is_filled)[3] < _LEAST_OPACITY:
            continue
        for bounds in (_bounds(points) for points in path.outlines() if _is_a_line(points)):
            if any(cores.over(sheet.box(bounds))):
                yield Strike(bounds, path)


def crosses(line: Box, word: Box, is_annotation: bool) -> bool:
    """Both with the page turned so that the text is level. `word` hugs its ink."""
    height, rise = word.bottom - word.top, line.bottom - line.top
    if line.right <= word.left or word.right <= line.left:
        return False
    if is_annotation:
        return line.top < (word.top + word.bottom) / 2 < line.bottom
    is_level = rise <= min(line.right - line.left, _MOST_SLOPE * height)
    return is_level and _THROUGH[0] * height < (line.top + line.bottom) / 2 - word.top < _THROUGH[1] * height


def overshoots(line: Box, words: Sequence[Box]) -> bool:
    """Whether it runs on far past the words that it crosses, as a table's rule does on a misprinted form."""
    beyond = max(min(one.left for one in words) - line.left, line.right - max(one.right for one in words))
    return beyond > _OVERSHOOT * max(one.bottom - one.top for one in words)


def _marked(annotation: raw.FPDF_ANNOTATION) -> Iterator[Bounds]:
    count, quad, rectangle = (
        raw.FPDFAnnot_CountAttachmentPoints(annotation),
        raw.FS_QUADPOINTSF(),
        raw.FS_RECTF(),
    )
    for index in range(count):
        if raw.FPDFAnnot_GetAttachmentPoints(annotation, index, quad):
            yield _bounds([(quad.x1, quad.y1), (quad.x2, quad.y2), (quad.x3, quad.y3), (quad.x4, quad.y4)])
    if not count and raw.FPDFAnnot_GetRect(annotation, rectangle):
        yield _bounds([(rectangle.left, rectangle.top), (rectangle.right, rectangle.bottom)])


def _bounds(points: Sequence[Point]) -> Bounds:
    xs, ys = zip(*points, strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def _is_a_line(points: Sequence[Point]) -> bool:
    """Whether all its points lie near the way from one end to the other, as also a thin rectangle's do."""
    start = max(points, key=lambda point: math.dist(point, points[0]))
    end = max(points, key=lambda point: math.dist(point, start))
    length, (across, up) = math.dist(start, end), (end[0] - start[0], end[1] - start[1])
    return length >= _SHORTEST and all(
        abs((x - start[0]) * up - (y - start[1]) * across) <= min(_THICKEST, length / 3) * length
        for x, y in points
    )
