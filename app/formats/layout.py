"""Words with places, in whatever order they were drawn, to lines and cells as a person reads them."""

import re
from collections.abc import Iterable
from functools import reduce
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from app.formats import superscripts
from app.formats.model import Box, Cell, Line

# All in heights of the text at hand.
_SAME_LINE = 0.45
_NO_GAP = 0.15
_WORD_GAP = 0.3
_CELL_GAP = 0.9
_PARAGRAPH_GAP = 0.8

_MEANS_SOMETHING = re.compile(r"[-–—+=€$£%\dxXSH\[\]]|\./\.|CR|DR")


class Word(NamedTuple):
    text: str
    box: Box  # With the page turned so that the text is level.
    shown: Box  # On the page as it is rendered.
    confidence: float | None = None
    is_struck: bool = False  # On a scan. It is left out of its line.


def lines(words: Iterable[Word]) -> tuple[Line, ...]:
    rows: list[list[Word]] = []
    for word in sorted((word for word in words if not word.is_struck), key=lambda word: _middle(word.box)):
        if rows and _level(rows[-1][0].box, word.box):
            rows[-1].append(word)
        else:
            rows.append([word])
    result: list[Line] = []
    for above, row in zip([None, *rows], rows, strict=False):
        if above and row[0].box.top - above[0].box.bottom > _PARAGRAPH_GAP * _height(row[0].box):
            result.append(Line())
        result.append(_line(row))
    return tuple(result)


def touches(word: Box, letter: Box) -> bool:
    return _level(word, letter) and word.left - 1 <= letter.left <= word.right + _WORD_GAP * _height(word)


def union(a: Box, b: Box) -> Box:
    return Box(min(a.left, b.left), min(a.top, b.top), max(a.right, b.right), max(a.bottom, b.bottom))


def turned(box: Box, quarters: int, width: float, height: float) -> Box:
    """Where a box lies once its page, of this size, is turned clockwise."""
    left, top, right, bottom = box
    match quarters % 4:
        case 1:
            return Box(height - bottom, left, height - top, right)
        case 2:
            return Box(width - right, height - bottom, width - left, height - top)
        case 3:
            return Box(top, width - right, bottom, width - left)
    return box


def _line(row: list[Word]) -> Line:
    groups: list[list[Word]] = []
    for word in sorted(row, key=lambda word: word.box.left):
        last = groups[-1][-1] if groups else None
        is_leader = len(word.text) > 3 and not word.text.strip("._")
        if is_leader or (last and last.text == word.text and abs(last.box.left - word.box.left) < 1):
            continue  # Some programs make bold type by printing a word twice.
        if last and word.box.left - last.box.right < _CELL_GAP * _height(word.box):
            groups[-1].append(word)
        else:
            groups.append([word])
    return Line(tuple(cell for cell in map(_cell, groups) if not _is_speck(cell)))


def _is_speck(cell: Cell) -> bool:
    """Punched holes, folds and the paper's edge, which OCR reads as a stray letter or two."""
    if cell.confidence is None or len(cell.text) > 3 or _MEANS_SOMETHING.search(cell.text):
        return False
    return cell.confidence < 0.7 or not any(map(str.isalpha, cell.text))


def _cell(words: list[Word]) -> Cell:
    shown = reduce(union, (word.shown for word in words))
    text = words[0].text + "".join(_space(*pair) + pair[1].text for pair in pairwise(words))
    return Cell(text, words[0].box.left, max(word.box.right for word in words), shown, _confidence(words))


def _space(before: Word, word: Word) -> str:
    """Raised digits are words of their own, even where they touch another."""
    is_raised = any(letter in superscripts.DIGITS for letter in before.text[-2:] + word.text[:2])
    return "" if is_raised and word.box.left - before.box.right < _NO_GAP * _height(word.box) else " "


def _confidence(words: list[Word]) -> float | None:
    rated = [(word.text, word.confidence) for word in words if word.confidence is not None]
    if not rated:
        return None
    of_figures = [confidence for text, confidence in rated if any(map(str.isdigit, text))]
    return min(of_figures) if of_figures else fmean(confidence for _, confidence in rated)


def _level(a: Box, b: Box) -> bool:
    return abs(_middle(a) - _middle(b)) <= _SAME_LINE * min(_height(a), _height(b))


def _middle(box: Box) -> float:
    return (box.top + box.bottom) / 2


def _height(box: Box) -> float:
    return max(box.bottom - box.top, 4)
