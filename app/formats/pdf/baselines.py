"""Where the characters of a PDF page stand. Digits above the line of their neighbour become superscripts."""

import math
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from ctypes import c_double
from dataclasses import dataclass, field, replace

import pypdfium2 as pdfium

from app.formats import superscripts
from app.formats.model import Box
from app.formats.pdf.drawing import Sheet
from app.formats.pdf.shown import Run

_MARK = re.compile(r"[.,(\[]?\d{1,3}(?:,\d\d?)*[,)\]]?")
# In sizes of the type beside it.
_RISE = (0.15, 0.8)
_SIZE = (0.3, 1.05)
_SMALLER = 0.9
_GAP, _NO_GAP = 0.5, 0.15
_ASCENT, _DESCENT = 0.8, 0.2
_LARGEST = 40  # In points.


@dataclass
class Baselines:
    """A character's box does not tell where it stands: in some fonts, it follows the ink."""

    characters: pdfium.PdfTextPage
    sheet: Sheet
    turn: int
    _edges: pdfium.raw.FS_RECTF = field(default_factory=pdfium.raw.FS_RECTF)
    _heights: dict[tuple[float, float], tuple[float, float]] = field(default_factory=dict)

    def box(self, index: int) -> Box:
        """As high as its type, also in such a font. Or a comma would be on a line of its own."""
        edges = self._edges
        pdfium.raw.FPDFText_GetLooseCharBox(self.characters.raw, index, edges)
        box = self.sheet.box((edges.left, edges.bottom, edges.right, edges.top), self.turn)
        stated = (box.top, box.bottom)
        if stated not in self._heights:
            _, top, _, line = self._type(index)
            size = line - top
            is_short = box.bottom - box.top < _ASCENT * size
            self._heights[stated] = (line - _ASCENT * size, line + _DESCENT * size) if is_short else stated
        top, bottom = self._heights[stated]
        return box if (top, bottom) == stated else Box(box.left, top, box.right, bottom)

    def parts(self, letters: dict[int, str], index: int, letter: str) -> bool:
        """Whether raised digits begin or end between these letters and the next."""
        may_begin, may_end = letter.isdigit() or letter in ".,", _is_a_mark(letters)
        if not (may_begin or may_end):
            return False
        last, here = self._type(next(reversed(letters))), self._type(index)
        return (may_begin and _is_raised(here, last)) or (may_end and _is_raised(last, here))

    def levelled(self, runs: Sequence[Run]) -> Iterator[Run]:
        ordered = sorted(runs, key=lambda run: run.box.bottom)
        bottoms = [run.box.bottom for run in ordered]
        for run in runs:
            beside = None
            if _is_a_mark(run.letters):
                height = min(run.box.bottom - run.box.top, _LARGEST)
                first, last = (bisect_left(bottoms, run.box.bottom + reach * height) for reach in (0.01, 3))
                beside = next((one for one in ordered[first:last] if self._belongs(run, one)), None)
            if beside:
                letters = {index: superscripts.raised(letter) for index, letter in run.letters.items()}
                yield replace(
                    run, letters=letters, box=run.box._replace(top=beside.box.top, bottom=beside.box.bottom)
                )
            else:
                yield run

    def _belongs(self, mark: Run, word: Run) -> bool:
        after, before = mark.box.left - word.box.right, word.box.left - mark.box.right
        gap = max(after, before)
        if abs(gap) > word.box.bottom - word.box.top or word.box.top > mark.box.bottom + 2:
            return False
        own, other = self._type(min(mark.letters)), self._type((max if after > before else min)(word.letters))
        size = other.bottom - other.top
        reach = _GAP if own.bottom - own.top < _SMALLER * size else _NO_GAP
        return -2 * _NO_GAP * size < gap < reach * size and _is_raised(own, other)

    def _type(self, index: int) -> Box:
        """From the line that a character stands on, up by the size of its type."""
        x, y, matrix = c_double(), c_double(), pdfium.raw.FS_MATRIX()
        pdfium.raw.FPDFText_GetCharOrigin(self.characters, index, x, y)
        pdfium.raw.FPDFText_GetMatrix(self.characters, index, matrix)
        size = abs(pdfium.raw.FPDFText_GetFontSize(self.characters, index)) * math.hypot(matrix.c, matrix.d)
        if not 2 < size < 5 * _LARGEST:  # A bitmap font may have a unit of its own.
            _, top, _, bottom = self.sheet.box(self.characters.get_charbox(index, loose=True), self.turn)
            size = bottom - top
        origin = self.sheet.box((x.value, y.value) * 2, self.turn)
        return origin._replace(top=origin.bottom - size)


def _is_a_mark(letters: dict[int, str]) -> bool:
    return len(letters) <= 8 and bool(_MARK.fullmatch("".join(letters.values())))


def _is_raised(mark: Box, beside: Box) -> bool:
    size = beside.bottom - beside.top
    return (
        _RISE[0] * size < beside.bottom - mark.bottom < _RISE[1] * size
        and _SIZE[0] * size < mark.bottom - mark.top < _SIZE[1] * size
    )
