"""The text layer of a PDF page, as far as it shows: words with their places."""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple

import pypdfium2 as pdfium

from app.formats import layout, limits, text
from app.formats.layout import Word
from app.formats.model import Box, Unread, Unreadable
from app.formats.pdf import drawing, strikes
from app.formats.pdf.baselines import Baselines
from app.formats.pdf.drawing import Sheet
from app.formats.pdf.shown import Marker, Run
from app.formats.pdf.strikes import Strike
from app.formats.pdf.visibility import Sight

_VOWEL = re.compile("[aeiouyäöüéè]", re.I)


class Layer(NamedTuple):
    words: list[Word]
    is_obscured: bool  # An amount shows only in part, or it is unclear whether it is struck out.
    is_pictured_over: bool  # A picture stands in the place of an amount, and may show another.


def read(page: pdfium.PdfPage, annotated: Sequence[Strike] = ()) -> Layer:
    """Text of which nothing shows is switched off on the page."""
    drawn = drawing.of_page(page)
    sight = Sight(page, drawn)
    marker, runs = _marked(page, sight)
    pictured = list(marker.pictured_over(runs))
    if sight.unseen:  # PDFium leaves out a text that repeats another in its place, also a covered one.
        sight.drop_the_unseen()
        marker, runs = _marked(page, sight)
    marker.mark_struck(runs, [*annotated, *strikes.drawn_over(sight.texts, drawn, marker.sheet)])
    quarters = marker.sheet.quarters - marker.turn
    size = page.get_size()[:: -1 if quarters % 2 else 1]
    baselines = Baselines(marker.characters, marker.sheet, marker.turn)
    words = [
        Word(text.clean("".join(run.letters.values())), run.box, layout.turned(run.box, quarters, *size))
        for run in baselines.levelled(list(_left_of(runs, baselines)))
    ]
    return Layer(
        words,
        any(run.is_obscured for run in runs if run.lost or run.is_ruled),
        any(not any(drawing.overlap(word.box, drawing.core(box)) for word in words) for box in pictured),
    )


def _marked(page: pdfium.PdfPage, sight: Sight) -> tuple[Marker, list[Run]]:
    characters = page.get_textpage()
    count = characters.count_chars()
    if count > limits.MAIL.text_characters:
        raise Unreadable(Unread.TOO_LARGE)
    # Text that is drawn sideways is read the way most of it runs.
    angles = (
        pdfium.raw.FPDFText_GetCharAngle(characters, index) for index in range(0, count, count // 15 + 1)
    )
    turns = [-round(angle / (math.pi / 2)) % 4 for angle in angles]
    marker = Marker(characters, Sheet(page), max(turns, key=turns.count, default=0), sight)
    runs = list(_runs(marker, count))
    marker.mark_covered(runs)
    return marker, runs


def _runs(marker: Marker, count: int) -> Iterator[Run]:
    characters = marker.characters
    baselines = Baselines(characters, marker.sheet, marker.turn)
    may_be_overprinted = marker.sight.has_suspects
    letters: dict[int, str] = {}
    box = last = Box(0, 0, 0, 0)
    for index in range(count):
        letter = _letter(pdfium.raw.FPDFText_GetUnicode(characters, index))
        here = None if letter.isspace() else baselines.box(index)
        if letters and here and _follows_on(box, here):  # Nearly every letter, so it is worth a short cut.
            box, last = Box(box.left, box.top, here.right, box.bottom), here
            letters[index] = letter
            continue
        if letters and (
            here is None
            or not layout.touches(box, here)
            or (abs(here.bottom - last.bottom) > 0.5 and baselines.parts(letters, index, letter))
            or (may_be_overprinted and here.left < box.right - (box.bottom - box.top))
        ):
            yield Run(letters, box)
            letters = {}
        if here is not None:
            box, last = layout.union(box, here) if letters else here, here
            letters[index] = letter
    if letters:
        yield Run(letters, box)


def _follows_on(word: Box, letter: Box) -> bool:
    is_alike = letter.top == word.top and letter.bottom == word.bottom
    return (
        is_alike
        and abs(letter.left - word.right) < 1
        and word.left <= letter.left
        and word.right <= letter.right
    )


def _left_of(runs: Sequence[Run], baselines: Baselines) -> Iterator[Run]:
    for run in runs:
        if not run.lost:
            yield run
        elif kept := run.kept:
            box = reduce(layout.union, map(baselines.box, kept))
            yield Run({index: run.letters[index] for index in kept}, box)


def is_junk(layer: Sequence[Word]) -> bool:
    """Whether the fonts map to other characters than they show, as after some printer drivers."""
    characters = "".join(word.text for word in layer)
    if len(characters) < 40:
        return "\ufffd" in characters
    odd = sum(character == "\ufffd" or unicodedata.category(character) == "Co" for character in characters)
    letters = [character for character in characters if character.isalpha() and character < "\u0250"]
    has_few_vowels = len(letters) > 80 and len(_VOWEL.findall("".join(letters))) < 0.2 * len(letters)
    is_mostly_signs = sum(map(str.isalnum, characters)) < 0.5 * len(re.sub(r"[-._=*]", "", characters))
    return odd > 0.1 * len(characters) or has_few_vowels or is_mostly_signs


def _letter(code: int) -> str:
    if code == 2:  # PDFium's mark for a hyphen at the end of a line.
        return "-"
    is_real = 32 <= code < 0x110000 or code in (9, 10, 13)
    return (
        unicodedata.normalize("NFKC", chr(code))
        if 0xFB00 <= code <= 0xFB06
        else chr(code)
        if is_real
        else "\ufffd"
    )
