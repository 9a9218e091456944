"""XLS, XLSB and ODS, whose number formats we do not learn."""

import io
from collections.abc import Iterable
from datetime import date
from decimal import Decimal

from python_calamine import CalamineWorkbook, PasswordError, SheetVisibleEnum

from app.formats.limits import Limits
from app.formats.model import Document, Unread, Unreadable
from app.formats.tables import grids
from app.formats.tables.grids import Grid, Number


def read(data: bytes, name: str, limits: Limits) -> Document:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    except PasswordError as error:
        raise Unreadable(Unread.PASSWORD) from error
    shown = (one.name for one in book.sheets_metadata if one.visible == SheetVisibleEnum.Visible)
    return grids.document(name, limits, (_grid(book.get_sheet_by_name(one).iter_rows()) for one in shown))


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
