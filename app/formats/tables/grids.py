"""Spreadsheets as pages. A cell holds a bare number, so it is written out as an amount where it is one."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Decimal

from app.formats import text
from app.formats.model import Cell, Line
from app.formats.tables.cells import EPOCH, Number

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
_SMALL_FIGURES = re.compile("([⁰¹²³⁴-⁹₀-₉¼-¾⅐-⅞①-⑳]+)")
_AMOUNT = re.compile(r"\d[.,](?:\d\d|-)(?![.,]?\d)")

Place = tuple[int, int]
Grid = Mapping[Place, str | date | Number]
"""What stands at each row and column."""


def lines(grid: Grid, merged: Iterable[Place] = ()) -> tuple[Line, ...]:
    """`merged` are the places that the cell above them reaches into."""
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
    _repeat_merged(rows, set(merged))
    result: list[Line] = []
    for row, cells in rows.items():
        result += [Line(tuple(cells))] if row - 1 in rows or not result else [Line(), Line(tuple(cells))]
    return tuple(result)


def _repeat_merged(rows: dict[int, list[Cell]], merged: set[Place]) -> None:
    """A name or a reference belongs to each of its rows. An amount stands once, or it would count twice."""
    above: dict[int, Cell] = {}
    for row, cells in rows.items() if merged else ():
        own = {int(cell.left): cell for cell in cells}
        above = {column: cell for column, cell in above.items() if (row, column) in merged}
        cells[:] = [cell for _, cell in sorted((above | own).items())]
        above |= {column: cell for column, cell in own.items() if not _is_amount(cell.text)}


def _is_amount(written: str) -> bool:
    return bool(_AMOUNT.search(written) or (_CURRENCY.search(written) and re.search(r"\d", written)))


def _plain(words: str) -> str:
    """Without ligatures and wide forms. A raised digit stays so, or it would join an amount."""
    pieces = _SMALL_FIGURES.split(text.clean(words))
    pieces[::2] = (unicodedata.normalize("NFKC", piece) for piece in pieces[::2])
    return " ".join("".join(pieces).split())


def _cell(value: str | date | Number, labels: tuple[str, str], is_among_amounts: bool) -> str:
    """The column's heading says what a number is, or else the words to its left."""
    label = next((one for one in labels if any(kind.search(one) for kind in (_MONEY, _NOT_MONEY, _DATE))), "")
    is_money = bool(_MONEY.search(label)) and not _NOT_MONEY.search(label)
    if isinstance(value, str):
        words = _plain(value)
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
