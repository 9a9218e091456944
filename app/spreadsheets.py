"""Rows as CSV or XLSX, streamed. Text stays text: nothing that a creditor wrote can become a formula."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime
from decimal import Decimal
from enum import StrEnum
from tempfile import TemporaryFile
from typing import NamedTuple

from app.settings import MEGABYTE
from app.translations import Language as Language

# A formula may also begin inside a text, where an Excel of the other language would split the cell.
_COULD_RUN = re.compile(r"""^(?= *[=+\-@\t\r\n])|(?<=[,;\t\r\n])(?=[ "]*(?:[=@]|[+\-][^\r\n]*[(|!]))""")


class Sheet(NamedTuple):
    name: str | None
    heading: Sequence[str]
    rows: Iterable[Iterable[object]]
    preamble: Sequence[str] = ()  # Lines above the heading.


class Format(StrEnum):
    CSV = "csv"
    XLSX = "xlsx"

    @property
    def media_type(self) -> str:
        sheet = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
        return "text/csv; charset=utf-8" if self is Format.CSV else sheet

    def render(
        self, heading: Sequence[str], rows: Iterable[Iterable[object]], language: Language = "en"
    ) -> Iterator[bytes]:
        return (_csv if self is Format.CSV else _xlsx)(heading, rows, language == "de")


def language_of(is_german: bool) -> Language:
    return "de" if is_german else "en"


def _csv(heading: Sequence[str], rows: Iterable[Iterable[object]], is_german: bool) -> Iterator[bytes]:
    """No one file suits both: German Excel splits at semicolons, and takes 12.05 for a day in May."""
    buffer = io.StringIO()
    buffer.write("\N{BOM}")  # or Excel takes UTF-8 for its own code page
    writer = csv.writer(buffer, delimiter=";" if is_german else ",")
    writer.writerow(heading)
    for row in rows:
        writer.writerow(_as_text(cell, is_german) for cell in row)
        if buffer.tell() > MEGABYTE:
            yield buffer.getvalue().encode()
            buffer.seek(0)
            buffer.truncate()
    yield buffer.getvalue().encode()


def _as_text(cell: object, is_german: bool) -> object:
    if isinstance(cell, str):
        return _COULD_RUN.sub("'", cell)
    if is_german and isinstance(cell, Decimal):
        return str(cell).replace(".", ",")
    return f"{cell:%d.%m.%Y}" if is_german and type(cell) is date else cell


def _xlsx(heading: Sequence[str], rows: Iterable[Iterable[object]], is_german: bool) -> Iterator[bytes]:
    return workbook([Sheet(None, heading, rows)], language_of(is_german))


def workbook(sheets: Iterable[Sheet], language: Language) -> Iterator[bytes]:
    from xlsxwriter import Workbook

    with TemporaryFile() as file:
        with Workbook(file, {"constant_memory": True, "remove_timezone": True}) as book:
            day = r"dd\.mm\.yyyy" if language == "de" else "yyyy-mm-dd"
            patterns = {Decimal: "#,##0.00", date: day, datetime: f"{day} hh:mm", int: "0"}
            styles = {kind: book.add_format({"num_format": pattern}) for kind, pattern in patterns.items()}
            bold = book.add_format({"bold": True, "text_wrap": True, "valign": "top"})
            for name, heading, rows, preamble in sheets:
                sheet, top = book.add_worksheet(name), len(preamble) + bool(preamble)
                sheet.set_column(0, len(heading) - 1, 18)
                sheet.freeze_panes(top + 1, 0)
                sheet.set_landscape()
                sheet.fit_to_pages(1, 0)
                for y, line in enumerate(preamble):
                    sheet.write_string(y, 0, line)
                sheet.write_row(top, 0, heading, bold)
                for y, row in enumerate(rows, top + 1):
                    for x, cell in enumerate(row):
                        if type(cell) in styles:
                            sheet.write(y, x, cell, styles[type(cell)])
                        elif cell is not None:
                            sheet.write_string(y, x, str(cell))
        file.seek(0)
        yield from iter(lambda: file.read(MEGABYTE), b"")
