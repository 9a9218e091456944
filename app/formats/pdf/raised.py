"""Digits that are set higher than the word beside them become superscripts on that word's line."""

import re
from bisect import bisect_left
from collections.abc import Sequence

from app.formats import superscripts
from app.formats.layout import Word
from app.formats.model import Box

_MARK = re.compile(r"[.,(\[]?\d{1,3}(?:,\d\d?)*[,)\]]?")
# In heights of the word beside it. Smaller type on the same line ends a little higher, too.
_RISE = (0.17, 0.8)
_SIZE = (0.3, 1.05)
_SMALLER = 0.9
_GAP, _NO_GAP = 0.45, 0.12
_TALLEST = 60  # In points.


def is_raised(mark: Box, beside: Box) -> bool:
    height = beside.bottom - beside.top
    return (
        _RISE[0] * height < beside.bottom - mark.bottom < _RISE[1] * height
        and _SIZE[0] * height < mark.bottom - mark.top < _SIZE[1] * height
    )


def is_a_mark(letters: str) -> bool:
    return bool(_MARK.fullmatch(letters))


def levelled(words: Sequence[Word]) -> list[Word]:
    ordered = sorted((word.box for word in words), key=lambda box: box.bottom)
    bottoms = [box.bottom for box in ordered]

    def on_its_line(word: Word) -> Word:
        mark, height = word.box, min(word.box.bottom - word.box.top, _TALLEST)
        first, last = (bisect_left(bottoms, mark.bottom + reach * height) for reach in (0.15, 2.7))
        for box in ordered[first:last]:
            if box.left - _TALLEST < mark.left < box.right + _TALLEST and _belongs(mark, box):
                level = mark._replace(top=box.top, bottom=box.bottom)
                return word._replace(text=superscripts.raised(word.text), box=level)
        return word

    return [on_its_line(word) if is_a_mark(word.text) else word for word in words]


def _belongs(mark: Box, box: Box) -> bool:
    height, gap = box.bottom - box.top, max(mark.left - box.right, box.left - mark.right)
    reach = _GAP if mark.bottom - mark.top < _SMALLER * height else _NO_GAP
    return -2 * _NO_GAP * height < gap < reach * height and is_raised(mark, box)
