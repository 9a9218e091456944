"""The words on a picture of a page, with their places and how sure Tesseract is of each."""

import io
import math
import subprocess
from statistics import median
from typing import NamedTuple

from PIL import Image, ImageOps

from app.formats import text
from app.formats.layout import Word
from app.formats.model import Box, Unread, Unreadable
from app.formats.ocr import scans, strikes, tesseract
from app.formats.opener import Opener
from app.formats.sandbox import child, memory_guard

LONG_SIDE = 2900  # In pixels: A4 at 250 to the inch.
_MOST_ENLARGEMENT = 3
_SURE = 0.7
_LEGIBLE, _CLEAR = 0.5, 0.7  # Shares of the letters that stand in sure words.
_FEWEST_LETTERS = 8
_SPECK = 0.3


class Scan(NamedTuple):
    words: list[Word]
    angle: float = 0  # By which the picture was turned.
    is_blank: bool = False

    @property
    def sure_letters(self) -> int:
        return sum(
            len(word.text) for word in self.words if len(word.text) > 2 and (word.confidence or 0) > _SURE
        )

    @property
    def clarity(self) -> float:
        return self.sure_letters / max(sum(len(word.text) for word in self.words), _FEWEST_LETTERS * 2)

    @property
    def is_legible(self) -> bool:
        return self.clarity >= _LEGIBLE

    @property
    def unread(self) -> Unread | None:
        if not (self.is_legible or self.is_blank):
            return Unread.ILLEGIBLE
        # What replaces a figure that is struck out on paper is mostly written by hand.
        return Unread.OBSCURED if any(word.is_struck for word in self.words) else None


def read(grey: Image.Image, width: float, height: float, opener: Opener, may_be_turned: bool = True) -> Scan:
    """`width` and `height` give the page's true shape, which a fax's pixels do not, and the boxes' unit.

    `grey` is closed, to make room for Tesseract.
    """
    scale = min(LONG_SIDE / math.sqrt(width * height * math.sqrt(2)), _MOST_ENLARGEMENT * grey.width / width)
    scale = min(scale, 4 * LONG_SIDE / max(width, height))
    size = (max(round(width * scale), 16), max(round(height * scale), 16))
    page = scans.evenly_lit(grey.resize(size, Image.Resampling.BICUBIC))
    grey.close()
    if scans.is_blank(page):
        return Scan([], is_blank=True)
    program = opener.ocr_page()
    page = ImageOps.autocontrast(page, (0.05, 0))
    best = Scan([])
    for attempt, angle in enumerate(scans.bearings(page) if may_be_turned else [0]):
        upright = scans.turn(page, angle)
        frame = _Frame(angle, upright.size, page.size, scale)
        scan = Scan(_words(_run(program, scans.without_rules(upright)), frame, upright), angle)
        best = max(scan, best, key=lambda one: one.sure_letters)
        if best.clarity >= (_LEGIBLE if attempt else _CLEAR):
            break
    return best


class _Frame(NamedTuple):
    """The way back from the turned picture to the page as it is shown."""

    angle: float
    turned: tuple[int, int]
    original: tuple[int, int]
    scale: float

    def level(self, box: Box) -> Box:
        """Without the margin that turning adds, so that real text on the same page falls in line."""
        width, height = self.original[:: -1 if round(self.angle / 90) % 2 else 1]
        x, y = (self.turned[0] - width) / 2, (self.turned[1] - height) / 2
        return Box(
            *(edge / self.scale for edge in (box.left - x, box.top - y, box.right - x, box.bottom - y))
        )

    def shown(self, box: Box) -> Box:
        back = complex(math.cos(math.radians(self.angle)), math.sin(math.radians(self.angle)))
        corners = [
            ((complex(x, y) - complex(*self.turned) / 2) * back + complex(*self.original) / 2) / self.scale
            for x in (box.left, box.right)
            for y in (box.top, box.bottom)
        ]
        xs, ys = [corner.real for corner in corners], [corner.imag for corner in corners]
        return Box(min(xs), min(ys), max(xs), max(ys))


def _run(program: str, page: Image.Image) -> str:
    child.report_progress()
    picture = io.BytesIO()
    page.save(picture, "PPM")
    options = [
        "-l",
        "+".join(tesseract.LANGUAGES),
        "--psm",
        "6",
        "--dpi",
        "250",
        "-c",
        "tessedit_create_tsv=1",
    ]
    command, pipe = [program, "stdin", "stdout", *options], subprocess.PIPE
    try:
        with (
            subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as done,
            memory_guard.including(done.pid),
        ):
            table = done.communicate(picture.getvalue())[0]
    except OSError as error:
        raise ConnectionError(f"Cannot start Tesseract: {error.strerror}.") from error
    child.report_progress()
    if done.returncode > 0:  # The picture is of our own making, so it is not what was refused.
        raise ConnectionError("Tesseract failed. Check its installation and its German and English data.")
    if done.returncode < 0:
        raise Unreadable(Unread.TOO_LARGE)
    return table.decode("utf-8", "replace")


def _words(table: str, frame: _Frame, with_rules: Image.Image) -> list[Word]:
    lines: dict[tuple[str, ...], list[Word]] = {}
    for row in (line.split("\t") for line in table.splitlines()[1:]):
        letters = text.clean(row[-1]).strip(" |") if len(row) == 12 else ""
        if letters and (float(row[10]) / 100 > _SPECK or any(map(str.isalnum, letters))):
            left, top, width, height = map(int, row[6:10])
            box = Box(left, top, left + width, top + height)
            is_struck = any(map(str.isdigit, letters)) and strikes.is_struck(with_rules, box)
            word = Word(letters, frame.level(box), frame.shown(box), float(row[10]) / 100, is_struck)
            lines.setdefault(tuple(row[2:5]), []).append(word)
    return [word for line in lines.values() for word in _aligned(line)]


def _aligned(line: list[Word]) -> list[Word]:
    """A word's box hugs its ink. Layout wants the height of the type, the same all along the line."""
    middle = median((word.box.top + word.box.bottom) / 2 for word in line)
    reach = 0.75 * median(word.box.bottom - word.box.top for word in line)
    return [word._replace(box=word.box._replace(top=middle - reach, bottom=middle + reach)) for word in line]
