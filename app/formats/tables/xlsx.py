"""XLSX, transitional or strict, in memory that does not grow with its rows.

calamine cannot serve: it holds a sheet whole, and tells no number format, hidden row or font.
"""

import re
from array import array
from collections.abc import Iterator
from datetime import date, time
from functools import lru_cache
from tempfile import SpooledTemporaryFile
from typing import IO
from weakref import finalize
from xml.etree.ElementTree import Element

from app.formats import markup
from app.formats.model import Unread, Unreadable
from app.formats.office.package import Parts
from app.formats.tables import cells
from app.formats.tables.cells import Entry, Font, Formula, Row, Sheet, Value

_PLACE = re.compile(r"([A-Z]{1,3})(\d+)")
_MERGED = re.compile(rb"""mergeCell\s+ref=["']([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})["']""")
_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
_TRUE = ("1", "true")
_PLAIN = ("", Font())
_MOST_MERGED = 200_000


class Xlsx:
    def __init__(self, parts: Parts, main: str) -> None:
        self._parts, targets = parts, parts.targets(main)
        book = list(parts.elements(main, "sheet", "workbookPr", "calcPr"))
        self._shown = {
            one.attrib["name"]: targets[one.attrib["id"]]
            for one in book
            if one.tag == "sheet" and one.get("state", "visible") == "visible"
        }
        is_1904 = any(one.get("date1904") in _TRUE for one in book)
        self._epoch = cells.EPOCH_1904 if is_1904 else cells.EPOCH
        # Programs other than Excel write no chain of calculation, and leave a result empty or nought.
        is_stale = any(one.get("fullCalcOnLoad") in _TRUE for one in book)
        self._no_result = ("",) if "xl/calcChain.xml" in parts.names and not is_stale else ("", "0")
        self._looks = _looks(parts)
        self._texts = _Texts()
        for item in parts.elements(parts.find(r"(?i)xl/sharedStrings\d*\.xml"), "si"):
            self._texts.append(_string(item))

    def sheets(self) -> Iterator[Sheet]:
        return ((name, self._rows(part)) for name, part in self._shown.items())

    def _rows(self, name: str) -> Iterator[Row]:
        with self._parts.open(name) as part:
            heights = _heights(part)
            part.seek(0)
            hidden, last = bytearray(cells.MOST_COLUMNS), -1
            for element in markup.elements(part, ("col", "row")):
                is_hidden = element.get("hidden") in _TRUE
                if element.tag == "col" and is_hidden:
                    span = slice(int(element.attrib["min"]) - 1, int(element.attrib["max"]))
                    hidden[span] = b"\1" * len(hidden[span])
                elif element.tag == "row" and (len(element) or not element.text):  # Not a drawing's anchor.
                    last = int(element.get("r", last + 2)) - 1
                    yield last, dict(self._entries(element, last, is_hidden, hidden, heights))

    def _entries(
        self, row: Element, number: int, is_hidden: bool, hidden: bytearray, heights: dict[int, int]
    ) -> Iterator[tuple[int, Entry]]:
        column = -1
        for cell in row.findall("c"):
            column = _column(cell.attrib["r"].rstrip("0123456789")) if "r" in cell.attrib else column + 1
            style, font = self._looks.get(cell.get("s", "0"), _PLAIN)
            stored = cell.findtext("v", "")
            value = self._value(cell, stored, style)
            formula = cell.findtext("f", "") if stored in self._no_result else ""
            if value != "" or formula:
                height = heights.get(number * cells.MOST_COLUMNS + column, 1)
                is_unseen = is_hidden or bool(hidden[column])
                yield (
                    column,
                    Entry(value, font, is_unseen, height, Formula(formula, style) if formula else None),
                )

    def _value(self, cell: Element, stored: str, style: str) -> Value:
        match cell.get("t", "n"):
            case "inlineStr":
                return "".join(map(_string, cell.findall("is")))
            case _ if not stored:
                return ""
            case "s":
                return self._texts[int(stored)]
            case "n":
                return cells.number(float(stored), style, self._epoch)
            case "d":
                return date.fromisoformat(stored[:10]) if "-" in stored[:5] else time.fromisoformat(stored)
            case "b":
                return stored in _TRUE
        return stored


class _Texts:
    """The workbook's shared texts, on disk if they are many."""

    def __init__(self) -> None:
        self._file, self._starts = SpooledTemporaryFile(2**20), array("I", [0])  # noqa: SIM115
        finalize(self, self._file.close)

    def append(self, text: str) -> None:
        self._starts.append(self._starts[-1] + self._file.write(text.encode(errors="ignore")))

    def __getitem__(self, index: int) -> str:
        self._file.seek(self._starts[index])
        return self._file.read(self._starts[index + 1] - self._starts[index]).decode()


def place(reference: str) -> tuple[int, int]:
    """The row and the column of a cell such as B7."""
    letters, row = _PLACE.findall(reference)[0]
    return int(row) - 1, _column(letters)


@lru_cache(maxsize=1024)
def _column(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters[:4]))) - 1


def _heights(sheet: IO[bytes]) -> dict[int, int]:
    """Merged cells are listed below all the rows. A search finds them without parsing the sheet twice."""
    heights, rest = {}, b""
    while chunk := sheet.read(2**16):
        for letters, top, bottom in _MERGED.findall(rest + chunk):
            if (height := int(bottom) - int(top) + 1) > 1:
                heights[(int(top) - 1) * cells.MOST_COLUMNS + _column(letters.decode())] = height
        if len(heights) > _MOST_MERGED:
            raise Unreadable(Unread.TOO_LARGE)
        rest = chunk[-100:]
    return heights


def _looks(parts: Parts) -> dict[str, tuple[str, Font]]:
    """The number format and the font of each of the workbook's styles."""
    styles, fonts, used, section = dict(cells.BUILT_IN_STYLES), [], [], ""
    sections = ("numFmts", "fonts", "cellStyleXfs", "cellXfs", "dxfs")
    for one in parts.elements(parts.find(r"(?i)xl/styles\d*\.xml"), "numFmt", "font", "xf", starts=sections):
        match section, one.tag:
            case _, tag if tag in sections:
                section = tag
            case "numFmts", "numFmt":
                styles[int(one.attrib["numFmtId"])] = one.get("formatCode", "")
            case "fonts", "font":
                fonts.append(_font(one))
            case "cellXfs", "xf":
                used.append((int(one.get("numFmtId", 0)), int(one.get("fontId", 0))))
    return {
        str(number): (styles.get(style, ""), fonts[font] if font < len(fonts) else Font())
        for number, (style, font) in enumerate(used)
    }


def _font(properties: Element | None) -> Font:
    given = {} if properties is None else {one.tag: one.get("val", "1") for one in properties}
    return Font(given.get("strike") in _TRUE, given.get("vertAlign") == "superscript")


def _string(item: Element) -> str:
    runs = (_font(run.find("rPr")).shows(_unescaped(run)) for run in item.findall("r"))
    return _unescaped(item) + "".join(runs)


def _unescaped(run: Element) -> str:
    return _ESCAPE.sub(lambda code: chr(int(code[1], 16)), run.findtext("t", ""))
