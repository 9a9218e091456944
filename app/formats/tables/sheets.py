"""A workbook that came as an attachment, as pages. Nothing hidden or struck out is read."""

import io
from collections.abc import Iterator
from datetime import date, time

from app.formats.limits import Limits
from app.formats.model import Document, Page, Unread, Unreadable
from app.formats.tables import cells, grids, sums
from app.formats.tables.cells import Entry, Formula, Number, Row, Workbook
from app.formats.tables.grids import Place
from app.formats.tables.xls import Xls
from app.formats.tables.xlsb import Xlsb

_MOST_SUMS = 200
_HELD_FOR_EACH_SHOWN = 8  # Hidden cells are held too, since a sum may need them.


def read(data: bytes, name: str, limits: Limits) -> Document:
    """Excel's two binary formats."""
    return document(Xlsb(data) if data[:2] == b"PK" else Xls(io.BytesIO(data)), name, limits)


def document(book: Workbook, name: str, limits: Limits) -> Document:
    pages, room = [], limits.cells
    for number, (_, rows) in enumerate(book.sheets(), 1):
        grid, merged = _grid(rows, limits.cells * _HELD_FOR_EACH_SHOWN)
        if (room := room - len(grid) - len(merged)) < 0:
            raise Unreadable(Unread.TOO_LARGE)
        pages.append(Page(grids.lines(grid, merged), number))
    return Document(name, tuple(pages), None if room < limits.cells else Unread.ILLEGIBLE)


def _grid(rows: Iterator[Row], most: int) -> tuple[grids.Grid, list[Place]]:
    """What is shown, and the places that a cell from above is merged into."""
    grid: dict[Place, str | date | Number] = {}
    formulas: dict[Place, Formula] = {}
    unseen: set[Place] = set()
    merged: list[Place] = []
    for row, own, above in cells.with_merged(rows):
        for column, entry in own.items():
            if _is_unseen(entry):
                unseen.add((row, column))
            if entry.formula:
                formulas[row, column] = entry.formula
            else:
                grid[row, column] = _value(entry)
        merged += [(row, column) for column, entry in above.items() if not _is_unseen(entry)]
        if len(grid) + len(merged) > most or len(formulas) > _MOST_SUMS:
            raise Unreadable(Unread.TOO_LARGE)
    for place, formula in formulas.items():
        total = sums.evaluated(formula.text, grid, formulas.keys() - grid.keys())
        grid[place] = f"={formula.text}" if total is None else Number(total, formula.style)
    return {place: value for place, value in grid.items() if place not in unseen}, merged


def _is_unseen(entry: Entry) -> bool:
    return entry.is_hidden or entry.font.is_struck


def _value(entry: Entry) -> str | date | Number:
    match entry.value:
        case bool(truth):
            return str(truth).upper()
        case time() as clock:
            return f"{clock:%H:%M}"
        case str(words) | Number(words) if entry.font.is_raised and not entry.font.is_struck:
            return entry.font.shows(str(words))
        case value:
            return value
