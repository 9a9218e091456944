"""A list that is saved as a workbook: its rows as the list reader takes them, or why it cannot be opened.

No native parser is used, so a broken file raises and cannot take the web process down with it.
"""

import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import time
from typing import IO

from app.errors import BadInput, TooLarge, full_disk
from app.formats.markup import TooLong
from app.formats.model import Unread, Unreadable
from app.formats.office.package import Parts
from app.formats.tables import cells, workbooks
from app.formats.tables.cells import Row, Value, Workbook
from app.importing.inquiry_list.model import MOST_COLUMNS, MOST_ROWS, Cell, Merged, Rows, Unusable

MEGABYTE = 2**20
# Unpacked. Sheets are streamed, their texts are kept on disk, and other XML may be held as a tree.
_SHEETS_MB, _TEXTS_MB, _OTHER_XML_MB = 300, 60, 10
_STREAMED = ("worksheets/sheet", "content.xml", "media/", "pictures/", "calcchain", "pivotcache")
_XLS_MB = 5  # It is held whole, at several times its size.
_ZIP, _COMPOUND = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_AGAIN = "Save the list again as XLSX, ODS or CSV"
_CAUSES = {
    Unread.PASSWORD: f"The workbook has a password. {_AGAIN}, without one.",
    Unread.UNSUPPORTED: f"The file is no XLSX, XLS or ODS workbook. {_AGAIN}.",
    Unread.DAMAGED: f"The file is damaged or cut off. {_AGAIN}.",
}


def is_one(file: IO[bytes]) -> bool:
    start = file.read(4)
    file.seek(0)
    return start in (_ZIP, _COMPOUND)


def opened(file: IO[bytes]) -> Workbook:
    start = file.read(4)
    file.seek(0)
    with _explained():
        return _zipped(file) if start == _ZIP else _compound(file)


def sheets(book: Workbook) -> Iterator[tuple[str, Rows]]:
    with _explained():
        for name, rows in book.sheets():
            yield name, _rows(rows)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except TooLong:
        raise TooLarge("A row of the workbook is too long. Put one inquiry on each.") from None
    except Unreadable as refusal:
        if refusal.why is Unread.TOO_LARGE:
            raise TooLarge("The workbook has too many cells, or too many merged ones. Split it.") from None
        raise BadInput(_CAUSES[refusal.why]) from None
    except Exception as error:  # The parsers have no error of their own for a damaged file.
        if isinstance(error, BadInput) or full_disk(error):
            raise
        raise BadInput(_CAUSES[Unread.DAMAGED]) from None


def _zipped(file: IO[bytes]) -> Workbook:
    parts = Parts(file)
    _check_unpacked_size(parts.members)
    if book := workbooks.opened(parts):
        return book
    if "xl/workbook.bin" in parts.names:
        raise BadInput(f"A list in Excel's binary format XLSB is not read. {_AGAIN}.")
    raise Unreadable(Unread.UNSUPPORTED)


def _check_unpacked_size(members: list[zipfile.ZipInfo]) -> None:
    # A part cannot outgrow the size that it declares: `zipfile` stops there.
    sizes = [(part.filename.lower(), part.file_size / MEGABYTE) for part in members]
    if sum(size for _, size in sizes) > _SHEETS_MB or any(
        size > (_TEXTS_MB if "sharedstrings" in name else _OTHER_XML_MB)
        for name, size in sizes
        if not any(place in name for place in _STREAMED)
    ):
        raise TooLarge("The workbook is too large when unpacked. Save the list as CSV, or split it.")


def _compound(file: IO[bytes]) -> Workbook:
    from app.formats.tables.xls import Xls  # xlrd is loaded only when it is needed.

    if file.seek(0, os.SEEK_END) > _XLS_MB * MEGABYTE:
        raise TooLarge(f"The workbook is larger than {_XLS_MB} MB. Save the list as CSV, or split it.")
    file.seek(0)
    return Xls(file)


def _rows(rows: Iterator[Row]) -> Rows:
    """Hidden rows are given too, so that a filter which was left on loses no inquiry."""
    done = 0
    with _explained():
        for number, own, above in cells.with_merged(rows):
            if number < done:
                raise Unreadable(Unread.DAMAGED)
            yield from ([] for _ in range(done, min(number, MOST_ROWS + 1)))
            done = number + 1
            row: list[Cell] = [""] * min(max([-1, *own, *above]) + 1, MOST_COLUMNS)
            for column in range(len(row)):
                if column in own:
                    row[column] = _cell(own[column].value)
                elif column in above:
                    row[column] = Merged(_cell(above[column].value))
            yield row


def _cell(value: Value) -> Cell:
    return Unusable("holds a time of day or a truth value") if isinstance(value, time | bool) else value
