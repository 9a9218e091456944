"""Tables saved as text, with commas, semicolons, tabs or bars between the cells."""

import csv
import io
import re
from collections import Counter

from app.formats import text
from app.formats.limits import Limits
from app.formats.model import Document, Page, Unread
from app.formats.tables import grids

_SAMPLE_BYTES, _SAMPLE_ROWS = 8000, 20
_TITLE_ROWS = 4
_HINT = re.compile(r"\Asep=.\s*")  # Excel's own first line.
_KEPT_AS_TEXT = re.compile(r'^="(.*)"$')
_CUT_AMOUNT = re.compile(r"\d\0\d\d(?: |$)|(?:[£$€]|[A-Za-z] ) ?\d{1,3}\0\d{3}\b")


def recognises(data: bytes) -> bool:
    return _delimiter(text.clean(text.decode(data[:_SAMPLE_BYTES]))) is not None


def read(data: bytes, name: str, limits: Limits, charset: str | None = None) -> Document:
    table = _HINT.sub("", text.clean(text.decode(data, charset)))
    if len(table) > limits.text_characters:
        return Document(name, unread=Unread.TOO_LARGE)
    rows = (row for row in _rows(table, _delimiter(table) or ",") if any(map(str.strip, row)))
    grid = {
        (number, column): _KEPT_AS_TEXT.sub(r"\1", value)
        for number, row in enumerate(rows)
        for column, value in enumerate(row)
    }
    return Document(name, (Page(grids.lines(grid)),))


def _rows(table: str, delimiter: str) -> list[list[str]]:
    return list(csv.reader(io.StringIO(table, newline=""), delimiter=delimiter, skipinitialspace=True))


def _delimiter(table: str) -> str | None:
    """The character that gives most of the first rows one number of cells. A title may stand above them."""
    sample = _HINT.sub("", table[:_SAMPLE_BYTES])
    for delimiter in ";\t|,":
        rows = [row for row in _rows(sample, delimiter) if any(map(str.strip, row))][:_SAMPLE_ROWS]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        width, count = widths.most_common(1)[0] if widths else (0, 0)
        if count < 2 or count < len(rows) - max(_TITLE_ROWS, len(rows) // 3):
            continue
        if delimiter != "," or not _is_prose([row for row in rows if len(row) == width]):
            return delimiter
    return None


def _is_prose(rows: list[list[str]]) -> bool:
    """Commas are also those of sentences, and of amounts, which must not be cut in two."""
    heading = rows[0]
    if len(heading) < 4 and (not all(heading) or any(len(title.split()) > 4 for title in heading)):
        return True
    is_cut = (_CUT_AMOUNT.search("\0".join(row)) for row in (rows if len(heading) < 4 else [heading]))
    return any(is_cut)
