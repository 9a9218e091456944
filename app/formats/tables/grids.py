"""Spreadsheets as pages. A cell holds a bare number, so it is written out as an amount where it is one."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Decimal
from typing import NamedTuple

from app.formats import text
from app.formats.limits import Limits
from app.formats.model import Cell, Document, Line, Page, Unread, Unreadable

EPOCH = date(1899, 12, 30)

_MONEY = re.compile(
    r"betrag|summe|saldo|forderung|kosten|zinsen|gebühr|zahlung|gesamt|offen|[€$£]"
    r"|\b(?:eur|euro|chf|gbp|usd|amount|balance|total|principal|interest|costs?|fees?|payments?)\b",
    re.I,
)
_NOT_MONEY = re.compile(
    r"(?:nr|nummer|zeichen|konto|akte|kunde|vertrag|plz|anzahl|tage|jahr|satz|account|%)\W*$"
    r"|\b(?:no|number|ref\w*|id|days|cents?|pence)\b",
    re.I,
)
_DATE = re.compile(r"datum\b|\b(?:stand|stichtag|date)\b", re.I)
_SHORT_OF_CENTS = re.compile(r"-?(?:0|[1-9]\d{0,5})(?:[.,]\d)?|-?[1-9](?:\.\d+)?[eE]\+?0?\d")
_ONE_DECIMAL = re.compile(r"-?[1-9][\d.,' ]*[.,]\d")
_CURRENCY = re.compile(r"€|£|\$|\b(?:EUR|CHF|GBP|USD)\b")


class Number(NamedTuple):
    value: Decimal
    style: str = ""  # Excel's number format, where it is known.


Grid = Mapping[tuple[int, int], str | date | Number]
"""What stands at each row and column."""


def document(name: str, limits: Limits, grids: Iterable[Grid]) -> Document:
    pages, cells = [], 0
    for number, grid in enumerate(grids, 1):
        cells += len(grid)
        if cells > limits.cells:
            raise Unreadable(Unread.TOO_LARGE)
        pages.append(Page(lines(grid), number))
    return Document(name, tuple(pages), None if cells else Unread.ILLEGIBLE)


def lines(grid: Grid) -> tuple[Line, ...]:
    with_cents = {
        column for (_, column), value in grid.items() if isinstance(value, Number) and value.value % 1
    }
    headings: dict[int, str] = {}
    rows: dict[int, list[Cell]] = {}
    for (row, column), value in sorted(grid.items()):
        beside = grid.get((row, column - 1))
        labels = (headings.get(column, ""), beside if isinstance(beside, str) else "")
        if written := _cell(value, labels, column in with_cents):
            rows.setdefault(row, []).append(Cell(written, column, column + 1))
        if isinstance(value, str) and re.search(r"[^\W\d]{2}", value):
            headings[column] = value
    result: list[Line] = []
    for row, cells in rows.items():
        result += [Line(tuple(cells))] if row - 1 in rows or not result else [Line(), Line(tuple(cells))]
    return tuple(result)


def _cell(value: str | date | Number, labels: tuple[str, str], is_among_amounts: bool) -> str:
    """The column's heading says what a number is, or else the words to its left."""
    label = next((one for one in labels if any(kind.search(one) for kind in (_MONEY, _NOT_MONEY, _DATE))), "")
    is_money = bool(_MONEY.search(label)) and not _NOT_MONEY.search(label)
    if isinstance(value, str):
        words = " ".join(unicodedata.normalize("NFKC", text.clean(value)).split())
        if is_money and _SHORT_OF_CENTS.fullmatch(words):
            return _written(Number(Decimal(words.replace(",", "."))), True)
        return f"{words}0" if is_money and _ONE_DECIMAL.fullmatch(words) else words
    if isinstance(value, Number):
        is_serial = not value.style and not is_money and _DATE.search(label) and 30_000 < value.value < 60_000
        if not is_serial or value.value % 1:
            return _written(value, is_money or (is_among_amounts and not label and abs(value.value) < 10_000))
        value = EPOCH + timedelta(int(value.value))
    return f"{value.day:02}.{value.month:02}.{value.year}"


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
