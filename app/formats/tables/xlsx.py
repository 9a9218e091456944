"""XLSX with its number formats, which tell amounts, dates and references apart. Nothing hidden is read."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from decimal import Decimal
from xml.etree.ElementTree import Element

from app.formats.limits import Limits
from app.formats.model import Document, Unread, Unreadable
from app.formats.office.package import Package
from app.formats.tables import grids
from app.formats.tables.grids import Grid, Number

_BUILT_IN = (
    dict.fromkeys((2, 4, 5, 6, 7, 8, 39, 40, 42, 43, 44), "0.00")
    | dict.fromkeys((9, 10), "0%")
    | dict.fromkeys((14, 15, 16, 17, 22), "dmy")
)
_LITERALS = re.compile(r'"[^"]*"|\[[^\]]*\]|\\.')
_PLACE = re.compile(r"([A-Z]{1,3})(\d+)")
_TERM = re.compile(r"([-+]?)(?:SUM\(([A-Z]+\d+):([A-Z]+\d+)\)|([A-Z]+\d+))")
_NUMERAL = re.compile(r"-?\d+(?:[.,]\d\d?)?")
_TRUE = ("1", "true")
_MOST_SUMS = 200


def read(package: Package, name: str, limits: Limits) -> Document:
    book, targets = package.xml("xl/workbook.xml"), package.targets("xl/workbook.xml")
    cells = _Cells(package, book)
    shown = (sheet for sheet in book.iter("sheet") if sheet.get("state", "visible") == "visible")
    return grids.document(
        name, limits, (cells.grid(package.xml(targets[sheet.attrib["id"]])) for sheet in shown)
    )


class _Cells:
    def __init__(self, package: Package, book: Element) -> None:
        self._strings = [_string(one) for one in package.xml("xl/sharedStrings.xml")]
        styles = package.xml("xl/styles.xml")
        codes = _BUILT_IN | {
            int(one.attrib["numFmtId"]): one.get("formatCode", "") for one in styles.iterfind("numFmts/*")
        }
        self._styles = {
            str(n): codes.get(int(one.get("numFmtId", 0)), "")
            for n, one in enumerate(styles.iterfind("cellXfs/*"))
        }
        fonts = (one.find("strike") for one in styles.iterfind("fonts/*"))
        struck = {str(n) for n, one in enumerate(fonts) if one is not None and one.get("val", "1") in _TRUE}
        self._struck = {
            str(n) for n, one in enumerate(styles.iterfind("cellXfs/*")) if one.get("fontId") in struck
        }
        is_1904 = any(one.get("date1904") in _TRUE for one in book.iter("workbookPr"))
        self._epoch = date(1904, 1, 1) if is_1904 else grids.EPOCH
        # Programs other than Excel write no chain of calculation, and leave a result empty or nought.
        is_stale = any(one.get("fullCalcOnLoad") in _TRUE for one in book.iter("calcPr"))
        is_calculated = "xl/calcChain.xml" in package.names and not is_stale
        self._no_result = ("",) if is_calculated else ("", "0")

    def grid(self, sheet: Element) -> Grid:
        spans = [
            (int(one.attrib["min"]), int(one.attrib["max"]))
            for one in sheet.iter("col")
            if one.get("hidden") in _TRUE
        ]
        grid: dict[tuple[int, int], str | date | Number] = {}
        hidden, sums = set(), []
        for place, cell, is_hidden in _placed(sheet):
            is_struck = cell.get("s") in self._struck
            if is_hidden or is_struck or any(first <= place[1] <= last for first, last in spans):
                hidden.add(place)
            style = self._styles.get(cell.get("s", "0"), "")
            if (formula := cell.findtext("f")) and cell.findtext("v", "") in self._no_result:
                sums.append((place, formula, style))
            elif (value := self._value(cell, style)) != "":
                grid[place] = value
        if len(sums) > _MOST_SUMS:
            raise Unreadable(Unread.TOO_LARGE)
        for place, formula, style in sums:
            total = _evaluated(formula, grid, {place for place, _, _ in sums} - grid.keys())
            grid[place] = f"={formula}" if total is None else Number(total, style)
        return {place: value for place, value in grid.items() if place not in hidden}

    def _value(self, cell: Element, style: str) -> str | date | Number:
        kind, stored = cell.get("t", "n"), cell.findtext("v") or ""
        if kind == "inlineStr":
            return "".join(map(_string, cell.iter("is")))
        if kind == "s" and stored:
            return self._strings[int(stored)]
        if kind != "n" or not stored:
            return date.fromisoformat(stored[:10]) if kind == "d" and stored else stored
        value = Decimal(f"{float(stored):.15g}")
        if re.search("[dy]", _LITERALS.sub("", style), re.I) and 0 < value < 100_000:
            return self._epoch + timedelta(int(value))
        return Number(value, style)


def _placed(sheet: Element) -> Iterator[tuple[tuple[int, int], Element, bool]]:
    number = 0
    for row in sheet.iter("row"):
        number, column = int(row.get("r", number + 1)), 0
        for cell in row.iter("c"):
            column = _place(cell.attrib["r"])[1] if "r" in cell.attrib else column + 1
            yield (number, column), cell, row.get("hidden") in _TRUE


def _place(reference: str) -> tuple[int, int]:
    letters, row = _PLACE.findall(reference)[0]
    return int(row), sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters)))


def _string(item: Element) -> str:
    return "".join(piece.text or "" for piece in (*item.findall("t"), *item.findall("r/t"))).replace(
        "_x000D_", ""
    )


def _evaluated(formula: str, grid: Grid, unknown: set[tuple[int, int]]) -> Decimal | None:
    """Only sums and differences of known cells, which is what a statement's total is."""
    formula = re.sub(r"[$ =]", "", formula).upper()
    if _TERM.sub("", formula):
        return None
    total = Decimal(0)
    for sign, first, last, single in _TERM.findall(formula):
        (top, left), (bottom, right) = _place(first or single), _place(last or single)
        for row, column in (*grid, *unknown):
            if top <= row <= bottom and left <= column <= right:
                value = grid.get((row, column), "=")
                # SUM passes over text. A cell that is named alone counts as the number that it spells.
                if single and isinstance(value, str) and _NUMERAL.fullmatch(value.strip()):
                    value = Number(Decimal(value.replace(",", ".")))
                if isinstance(value, Number):
                    total += -value.value if sign == "-" else value.value
                elif single or str(value).startswith("="):
                    return None
    return total
