"""Excel's old format, by xlrd. calamine cannot serve: it tells no number format, hidden row or font."""

import io
from collections.abc import Iterator
from itertools import pairwise
from typing import IO, Any

import xlrd
from olefile import OleFileIO
from xlrd.biffh import XLRDError

from app.formats.model import Unread, Unreadable
from app.formats.tables import cells
from app.formats.tables.cells import Entry, Font, Row, Sheet, Value

_SUPERSCRIPT = 1
_PLAIN = ("", Font())


class Xls:
    def __init__(self, file: IO[bytes]) -> None:
        try:
            book: Any = xlrd.open_workbook(
                file_contents=_stream(file),
                formatting_info=True,
                ragged_rows=True,
                logfile=io.StringIO(),
            )
        except XLRDError as error:
            raise Unreadable(Unread.PASSWORD if "encrypted" in str(error) else Unread.DAMAGED) from error
        self._sheets = [sheet for sheet in book.sheets() if not sheet.visibility]
        self._epoch = cells.EPOCH_1904 if book.datemode else cells.EPOCH
        self._fonts = {
            number: Font(bool(font.struck_out), font.escapement == _SUPERSCRIPT)
            for number, font in enumerate(book.font_list)
        }
        styles = cells.BUILT_IN_STYLES | {one.format_key: one.format_str for one in book.format_list}
        self._looks = {
            number: (styles.get(one.format_key, ""), self._fonts.get(one.font_index, Font()))
            for number, one in enumerate(book.xf_list)
        }

    def sheets(self) -> Iterator[Sheet]:
        return ((sheet.name, self._rows(sheet)) for sheet in self._sheets)

    def _rows(self, sheet: Any) -> Iterator[Row]:
        heights = {(top, left): below - top for top, below, left, _ in sheet.merged_cells}
        hidden = {column for column, one in sheet.colinfo_map.items() if one.hidden}
        for row in range(sheet.nrows):
            is_hidden = row in sheet.rowinfo_map and bool(sheet.rowinfo_map[row].hidden)
            entries = {}
            for column, cell in enumerate(sheet.row(row)):
                style, font = self._looks.get(cell.xf_index, _PLAIN)
                value = self._value(cell, style, sheet.rich_text_runlist_map.get((row, column), []))
                if value != "":
                    height = heights.get((row, column), 1)
                    entries[column] = Entry(value, font, is_hidden or column in hidden, height)
            yield row, entries

    def _value(self, cell: Any, style: str, runs: list[tuple[int, int]]) -> Value:
        if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
            return cells.number(cell.value, style, self._epoch)
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code[cell.value]
        if cell.ctype == xlrd.XL_CELL_BOOLEAN:
            return bool(cell.value)
        if not runs:
            return str(cell.value)
        spans = pairwise([(0, -1), *runs, (len(cell.value), -1)])
        return "".join(
            self._fonts.get(font, Font()).shows(cell.value[start:end]) for (start, font), (end, _) in spans
        )


def _stream(file: IO[bytes]) -> bytes:
    """xlrd's own reader of compound files refuses some that are sound."""
    with OleFileIO(file) as streams:
        for name in filter(streams.exists, ("Workbook", "Book")):
            return streams.openstream(name).read()
        raise Unreadable(Unread.PASSWORD if streams.exists("EncryptedPackage") else Unread.UNSUPPORTED)
