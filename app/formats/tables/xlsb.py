"""Excel's binary workbooks, by calamine. It is native code, so this runs only in the sandbox."""

import io
from collections.abc import Iterator
from datetime import date, time

from python_calamine import CalamineWorkbook, SheetVisibleEnum

from app.formats.tables import cells
from app.formats.tables.cells import Entry, Row, Sheet, Value


class Xlsb:
    def __init__(self, data: bytes) -> None:
        self._book = CalamineWorkbook.from_filelike(io.BytesIO(data))

    def sheets(self) -> Iterator[Sheet]:
        shown = (one.name for one in self._book.sheets_metadata if one.visible == SheetVisibleEnum.Visible)
        return ((name, self._rows(name)) for name in shown)

    def _rows(self, name: str) -> Iterator[Row]:
        for row, values in enumerate(self._book.get_sheet_by_name(name).iter_rows()):
            yield row, {column: Entry(_value(one)) for column, one in enumerate(values) if one != ""}


def _value(stored: object) -> Value:
    if isinstance(stored, bool | date | time):
        return stored
    return cells.number(stored) if isinstance(stored, int | float) else str(stored)
