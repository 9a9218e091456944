"""Tables saved as text, with commas or semicolons between the cells."""

import csv
import io

from app.formats import limits, text
from app.formats.model import Cell, Document, Line, Page, Unread

_FEWEST_COLUMNS = 3


def recognises(data: bytes) -> bool:
    return text.recognises(data) and _delimiter(text.decode(data[:8000])) is not None


def read(data: bytes, name: str, charset: str | None = None) -> Document:
    table = text.clean(text.decode(data, charset))
    if len(table) > limits.TEXT_CHARACTERS:
        return Document(name, unread=Unread.TOO_LARGE)
    rows = csv.reader(io.StringIO(table, newline=""), delimiter=_delimiter(table) or ",")
    return Document(name, (Page(tuple(map(_line, rows))),))


def _line(row: list[str]) -> Line:
    values = (" ".join(value.split()) for value in row)
    return Line(tuple(Cell(value, column, column + 1) for column, value in enumerate(values) if value))


def _delimiter(table: str) -> str | None:
    """The character that gives each of the first rows the same number of cells."""
    lines = [line for line in table[:8000].splitlines() if line.strip()][:5]
    for delimiter in ";,":
        widths = {len(row) for row in csv.reader(lines, delimiter=delimiter)}
        if len(lines) > 1 and len(widths) == 1 and widths.pop() >= _FEWEST_COLUMNS:
            return delimiter
    return None
