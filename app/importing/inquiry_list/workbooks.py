"""The visible sheets of an XLSX or XLS file, with the number format of each cell.

Both parsers are pure Python, so a broken file raises and cannot take the web process down with it.
"""

import io
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime
from decimal import Decimal
from typing import IO, Any

from app.errors import BadInput, TooLarge
from app.importing.inquiry_list.model import Cell, Number, Rows, Unusable

MEGABYTE = 2**20
# Unpacked. Sheets are streamed, their texts are kept on disk, and other XML may be held as a tree.
_SHEETS_MB, _TEXTS_MB, _OTHER_XML_MB = 300, 60, 10
_XLS_MB = 5  # It is held whole, at several times its size.
_XLSX, _XLS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"

warnings.filterwarnings("ignore", module="openpyxl")  # about features that it would drop on saving


def is_one(file: IO[bytes]) -> bool:
    start = file.read(4)
    file.seek(0)
    return start in (_XLSX, _XLS)


def sheets(file: IO[bytes]) -> dict[str, Rows] | None:
    """None if the file is no workbook."""
    read = {_XLSX: _xlsx, _XLS: _xls}.get(file.read(4))
    file.seek(0)
    with _explained():
        return read(file) if read else None


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except BadInput:
        raise
    except Exception:  # The parsers have no error of their own for a damaged file.
        raise BadInput(
            "The file is damaged, has a password, or is no Excel workbook. "
            "Save the list again as XLSX or CSV, without a password."
        ) from None


def _xlsx(file: IO[bytes]) -> dict[str, Rows]:
    from app.importing.inquiry_list import xlsx_file  # openpyxl is loaded only when it is needed

    _check_unpacked_size(file)
    return {name: _xlsx_rows(rows) for name, rows in xlsx_file.sheets(file).items()}


def _check_unpacked_size(file: IO[bytes]) -> None:
    # A part cannot outgrow the size that it declares: `zipfile` stops there.
    with zipfile.ZipFile(file) as archive:
        sizes = [(part.filename.lower(), part.file_size / MEGABYTE) for part in archive.infolist()]
    streamed = ("worksheets/sheet", "media/", "calcchain", "pivotcache")
    if sum(size for _, size in sizes) > _SHEETS_MB or any(
        size > (_TEXTS_MB if "sharedstrings" in name else _OTHER_XML_MB)
        for name, size in sizes
        if not any(place in name for place in streamed)
    ):
        raise TooLarge("The workbook is too large when unpacked. Save the list as CSV, or split it.")


def _xlsx_rows(rows: Iterator[list[tuple[object, str]]]) -> Rows:
    with _explained():
        for row in rows:
            yield [_cell(*cell) for cell in row]


def _xls(file: IO[bytes]) -> dict[str, Rows]:
    import xlrd

    data = file.read(_XLS_MB * MEGABYTE + 1)
    if len(data) > _XLS_MB * MEGABYTE:
        raise TooLarge(f"The workbook is larger than {_XLS_MB} MB. Save the list as CSV, or split it.")
    book = xlrd.open_workbook(
        file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
    )

    def convert(cell: Any) -> Cell:
        if cell.ctype == xlrd.XL_CELL_DATE:
            return _cell(xlrd.xldate_as_datetime(cell.value, book.datemode))
        if cell.ctype == xlrd.XL_CELL_NUMBER:
            style = book.format_map.get(book.xf_list[cell.xf_index].format_key)
            return _cell(cell.value, style.format_str if style else "")
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code[cell.value]
        return _cell(bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value)

    def rows(sheet: Any) -> Rows:
        with _explained():
            for row in sheet.get_rows():
                yield [convert(cell) for cell in row]

    return {sheet.name: rows(sheet) for sheet in book.sheets() if not sheet.visibility}


def _cell(value: object, pattern: str | None = "") -> Cell:
    match value:
        case None | str():
            return value or ""
        case int() | float() if not isinstance(value, bool):
            return Number(Decimal(f"{value:.15g}"), pattern or "")  # Excel keeps 15 digits.
        case datetime():
            return value.date()
        case date():
            return value
    return Unusable("holds a time of day or a truth value")
