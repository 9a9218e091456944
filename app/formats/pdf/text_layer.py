"""The text layer of a PDF page, as words with their places."""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence

import pypdfium2 as pdfium

from app.formats import layout, limits, text
from app.formats.layout import Word
from app.formats.model import Box, Unread, Unreadable

_VOWEL = re.compile("[aeiouyäöüéè]", re.I)


class Sheet:
    """From PDF's coordinates, which run upwards and ignore cropping and rotation, to the page as shown."""

    def __init__(self, page: pdfium.PdfPage) -> None:
        self._left, bottom, right, self._top = page.get_bbox()
        self._size = (right - self._left, self._top - bottom)
        self.quarters: int = page.get_rotation() // 90

    def box(self, bounds: Sequence[float], quarters: int | None = None) -> Box:
        left, bottom, right, top = bounds
        unturned = Box(left - self._left, self._top - top, right - self._left, self._top - bottom)
        return layout.turned(unturned, self.quarters if quarters is None else quarters, *self._size)


def words(page: pdfium.PdfPage) -> Iterator[Word]:
    characters, sheet = page.get_textpage(), Sheet(page)
    count = characters.count_chars()
    if count > limits.MAIL.text_characters:
        raise Unreadable(Unread.TOO_LARGE)
    # Text that is drawn sideways is read the way most of it runs.
    angles = (
        pdfium.raw.FPDFText_GetCharAngle(characters, index) for index in range(0, count, count // 15 + 1)
    )
    turns = [-round(angle / (math.pi / 2)) % 4 for angle in angles]
    turn = max(turns, key=turns.count, default=0)
    size = page.get_size()[:: -1 if (sheet.quarters - turn) % 2 else 1]

    def word() -> Word:
        return Word(text.clean(letters), box, layout.turned(box, sheet.quarters - turn, *size))

    letters, box = "", Box(0, 0, 0, 0)
    for index in range(count):
        letter = _letter(pdfium.raw.FPDFText_GetUnicode(characters, index))
        here = None if letter.isspace() else sheet.box(characters.get_charbox(index, loose=True), turn)
        if letters and (here is None or not layout.touches(box, here)):
            yield word()
            letters = ""
        if here is not None:
            box = layout.union(box, here) if letters else here
            letters += letter
    if letters:
        yield word()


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
