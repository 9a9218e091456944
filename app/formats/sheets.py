"""Spreadsheets as pages. A cell holds a bare number, so it is written out as an amount where it is one."""

import io
import re
from collections.abc import Iterable, Mapping
from datetime import date
from decimal import ROUND_HALF_UP, Decimal
from typing import NamedTuple

from python_calamine import CalamineWorkbook, PasswordError, SheetVisibleEnum

from app.formats import limits, text
from app.formats.model import Cell, Document, Line, Page, Unread, Unreadable

_MONEY = re.compile(
    r"betrag|summe|saldo|forderung|kosten|zinsen|gebühr|zahlung|gesamt|offen|[€$£]"
    r"|\b(?:eur|euro|chf|gbp|usd|amount|balance|total|principal|interest|costs?|fees?|payments?)\b",
    re.I,
)
_NOT_MONEY = re.compile(
    r"nr\b|nummer|zeichen|konto\b|anzahl|tage|jahr|satz|%|\b(?:no|number|ref\w*|id|days)\b", re.I
)
_CURRENCY = re.compile(r"€|£|\$|\b(?:EUR|CHF|GBP|USD)\b")


class Number(NamedTuple):
    value: Decimal
    style: str = ""  # Excel's number format, where it is known.


Grid = Mapping[tuple[int, int], str | date | Number]
"""What stands at each row and column."""


def read(data: bytes, name: str) -> Document:
    """XLS, XLSB and ODS, whose number formats we do not learn."""
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    except PasswordError as error:
        raise Unreadable(Unread.PASSWORD) from error
    shown = (one.name for one in book.sheets_metadata if one.visible == SheetVisibleEnum.Visible)
    return document(name, (_grid(book.get_sheet_by_name(one).iter_rows()) for one in shown))


def document(name: str, grids: Iterable[Grid]) -> Document:
    pages, cells = [], 0
    for number, grid in enumerate(grids, 1):
        cells += len(grid)
        if cells > limits.CELLS:
            raise Unreadable(Unread.TOO_LARGE)
        pages.append(Page(_lines(grid), number))
    return Document(name, tuple(pages), None if cells else Unread.ILLEGIBLE)


def _grid(rows: Iterable[Iterable[object]]) -> Grid:
    return {
        (row, column): Number(Decimal(repr(value)))
        if type(value) in (int, float)
        else value
        if isinstance(value, date)
        else str(value)
        for row, values in enumerate(rows)
        for column, value in enumerate(values)
        if value != ""
    }


def _lines(grid: Grid) -> tuple[Line, ...]:
    with_cents = {
        column for (_, column), value in grid.items() if isinstance(value, Number) and value.value % 1
    }
    headings: dict[int, str] = {}
    rows: dict[int, list[Cell]] = {}
    for (row, column), value in sorted(grid.items()):
        cells = rows.setdefault(row, [])
        if isinstance(value, Number):
            beside = grid.get((row, column - 1))
            labels = f"{headings.get(column, '')} {beside if isinstance(beside, str) else ''}"
            is_money = bool(_MONEY.search(labels) or (column in with_cents and abs(value.value) < 10_000))
            written = _written(value, is_money and not _NOT_MONEY.search(labels))
        elif isinstance(value, date):
            written = f"{value.day:02}.{value.month:02}.{value.year}"
        else:
            written = headings[column] = " ".join(text.clean(value).split())
        if written:
            cells.append(Cell(written, column, column + 1))
    lines: list[Line] = []
    for row, cells in rows.items():
        lines += [Line(tuple(cells))] if row - 1 in rows or not lines else [Line(), Line(tuple(cells))]
    return tuple(lines)


def _written(number: Number, is_labelled_money: bool) -> str:
    """With a decimal comma and no grouping, which can be read neither as a date nor as thousands."""
    value, style = number.value, re.sub(r"\[\$([^\]-]*)[^\]]*\]", r" \1 ", number.style.partition(";")[0])
    if "%" in style:
        return f"{(value * 100).normalize():f} %".replace(".", ",")
    if re.fullmatch(r"00+", style):
        return f"{value:0{len(style)}.0f}"
    currency = _CURRENCY.search(style)
    if not (currency or ".00" in style or value % 1 or is_labelled_money):
        return f"{value:.0f}"
    amount = f"{value.quantize(Decimal('0.01'), ROUND_HALF_UP):f}".replace(".", ",")
    return f"{amount} {currency[0]}" if currency else amount
