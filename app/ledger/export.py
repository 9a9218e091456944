"""Rows as CSV or XLSX, streamed. Text stays text: nothing that a creditor wrote can become a formula."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime
from decimal import Decimal
from enum import StrEnum
from tempfile import TemporaryFile

from app.settings import MEGABYTE

_FORMULA_START = ("=", "+", "-", "@", "\t", "\r", "\n")


class Format(StrEnum):
    CSV = "csv"
    XLSX = "xlsx"

    @property
    def media_type(self) -> str:
        sheet = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
        return "text/csv; charset=utf-8" if self is Format.CSV else sheet

    def render(self, heading: Sequence[str], rows: Iterable[Iterable[object]]) -> Iterator[bytes]:
        return (_csv if self is Format.CSV else _xlsx)(heading, rows)


def _csv(heading: Sequence[str], rows: Iterable[Iterable[object]]) -> Iterator[bytes]:
    buffer = io.StringIO()
    buffer.write("\N{BOM}")  # or Excel takes UTF-8 for its own code page
    writer = csv.writer(buffer)
    writer.writerow(heading)
    for row in rows:
        writer.writerow(f"'{cell}" if _could_run(cell) else cell for cell in row)
        if buffer.tell() > MEGABYTE:
            yield buffer.getvalue().encode()
            buffer.seek(0)
            buffer.truncate()
    yield buffer.getvalue().encode()


def _could_run(cell: object) -> bool:
    return isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_START)


def _xlsx(heading: Sequence[str], rows: Iterable[Iterable[object]]) -> Iterator[bytes]:
    from xlsxwriter import Workbook

    with TemporaryFile() as file:
        with Workbook(file, {"constant_memory": True, "remove_timezone": True}) as book:
            sheet = book.add_worksheet()
            patterns = {Decimal: "#,##0.00", date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm", int: "0"}
            styles = {kind: book.add_format({"num_format": pattern}) for kind, pattern in patterns.items()}
            sheet.set_column(0, len(heading) - 1, 18)
            sheet.freeze_panes(1, 0)
            sheet.write_row(0, 0, heading, book.add_format({"bold": True}))
            for y, row in enumerate(rows, 1):
                for x, cell in enumerate(row):
                    if type(cell) in styles:
                        sheet.write(y, x, cell, styles[type(cell)])
                    elif cell is not None:
                        sheet.write_string(y, x, str(cell))
        file.seek(0)
        yield from iter(lambda: file.read(MEGABYTE), b"")
