"""An XLSX file's visible sheets, in memory that does not grow with their rows.

openpyxl reads the workbook and each row. Left to walk a sheet itself, even when read-only, it keeps every
text and something of every row.
"""

from array import array
from collections.abc import Iterator
from tempfile import TemporaryFile
from typing import IO, Any
from weakref import finalize
from xml.etree.ElementTree import Element, XMLPullParser

from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format, is_timedelta_format
from openpyxl.worksheet._reader import WorkSheetParser
from openpyxl.xml.constants import ARC_STYLE, SHARED_STRINGS, SHEET_MAIN_NS

from app.errors import TooLarge
from app.importing.inquiry_list.model import MOST_COLUMNS, MOST_ROWS, ROW_CHARACTERS

Values = Iterator[list[tuple[object, str]]]
"""Rows of values, each with its number format if it is a number."""

_NS = f"{{{SHEET_MAIN_NS}}}"


def sheets(file: IO[bytes]) -> dict[str, Values]:
    book: Any = ExcelReader(file, read_only=True, data_only=True, keep_links=False)
    book.read_manifest()
    book.read_workbook()
    texts, formats = _Texts(), _formats(book) if ARC_STYLE in book.valid_files else []
    if part := book.package.find(SHARED_STRINGS):
        for text in _elements(book.archive.open(part.PartName[1:]), "sst", "si"):
            runs = (run.findtext(f"{_NS}t", "") for run in (text, *text.findall(f"{_NS}r")))
            texts.append("".join(runs).replace("x005F_", ""))
    return {
        sheet.name: _rows(book, link.target, texts, formats)
        for sheet, link in book.parser.find_sheets()
        if sheet.state == "visible" and link.target in book.valid_files and "chartsheet" not in link.Type
    }


class _Texts:
    """The workbook's shared texts, on disk."""

    def __init__(self) -> None:
        self._file, self._starts = TemporaryFile(), array("I", [0])  # noqa: SIM115
        finalize(self, self._file.close)

    def append(self, text: str) -> None:
        self._starts.append(self._starts[-1] + self._file.write(text.encode()))

    def __getitem__(self, index: int) -> str:
        self._file.seek(self._starts[index])
        return self._file.read(self._starts[index + 1] - self._starts[index]).decode()


def _formats(book: Any) -> list[str]:
    own = _elements(book.archive.open(ARC_STYLE), "numFmts", "numFmt")
    codes = BUILTIN_FORMATS | {int(one.attrib["numFmtId"]): one.get("formatCode", "") for one in own}
    styles = _elements(book.archive.open(ARC_STYLE), "cellXfs", "xf")
    return [codes.get(int(one.get("numFmtId", 0)), "General") for one in styles]


def _rows(book: Any, name: str, texts: Any, formats: list[str]) -> Values:
    parser: Any = WorkSheetParser(
        name,
        texts,
        data_only=True,
        epoch=book.wb.epoch,
        date_formats={style for style, code in enumerate(formats) if is_date_format(code)},
        timedelta_formats={style for style, code in enumerate(formats) if is_timedelta_format(code)},
    )
    done = 0
    for element in _elements(book.archive.open(name), "sheetData", "row"):
        number, cells = parser.parse_row(element)
        parser.row_dimensions.clear()
        if number <= done:
            continue
        yield from ([] for _ in range(done + 1, min(number, MOST_ROWS + 2)))
        done, by_column = number, {}
        for cell in cells:
            is_styled = cell["data_type"] == "n" and formats
            by_column[cell["column"]] = cell["value"], formats[cell["style_id"] or 0] if is_styled else ""
        width = min(max(by_column, default=0), MOST_COLUMNS)
        yield [by_column.get(column, (None, "")) for column in range(1, width + 1)]


def _elements(part: IO[bytes], within: str, tag: str) -> Iterator[Element]:
    """Each of these children of `within`. Nothing that has been passed is kept."""
    parser: Any = XMLPullParser(("start", "end"))
    path: list[Element] = []
    wanted, held = None, 0
    with part:
        while chunk := part.read(2**14):
            if (held := held + len(chunk)) > ROW_CHARACTERS:
                raise TooLarge("A row of the workbook is too long. Put one inquiry on each.")
            parser.feed(chunk)
            for event, element in parser.read_events():
                if event == "start":
                    if wanted is None and path and (path[-1].tag, element.tag) == (_NS + within, _NS + tag):
                        wanted = element
                    path.append(element)
                    continue
                path.pop()
                if wanted is not None and element is wanted:
                    yield element
                    wanted = None
                if wanted is None and path:
                    del path[-1][:]
                    held = 0
    parser.close()
