"""Tables saved as text, with commas, semicolons, tabs or bars between the cells."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice

from app.formats import text
from app.formats.limits import Limits
from app.formats.model import Document, Page, Unread
from app.formats.tables import grids

HEADER_WITHIN = 50

_SAMPLE_BYTES, _SAMPLE_ROWS = 8000, 20
_TITLE_ROWS = 4
_HINT = re.compile(r'\A"?sep=([^" \r\n])"?[,;\t]*[\r\n]', re.IGNORECASE)  # Excel's own first line.
_KEPT_AS_TEXT = re.compile(r'^="(.*)"$')
_CUT_AMOUNT = re.compile(r"\d\0\d\d(?: |$)|(?:[£$€]|[A-Za-z] ) ?\d{1,3}\0\d{3}\b")


def recognises(data: bytes) -> bool:
    sample = text.clean(text.decode(data[:_SAMPLE_BYTES]))
    return _is_table(_top(sample, candidate := delimiter(sample)), candidate)


def read(data: bytes, name: str, limits: Limits, charset: str | None = None) -> Document:
    table = text.clean(text.decode(data, charset))
    if len(table) > limits.text_characters:
        return Document(name, unread=Unread.TOO_LARGE)
    rows = _filled_rows(table, delimiter(table[:_SAMPLE_BYTES]))
    grid = {
        (number, column): _KEPT_AS_TEXT.sub(r"\1", value)
        for number, row in enumerate(rows)
        for column, value in enumerate(row)
    }
    return Document(name, (Page(grids.lines(grid)),))


def delimiter(start: str, as_header: Callable[[list[str]], int] = lambda row: 0) -> str:
    """The character that gives the best header, and else a table. Excel's `sep=` line settles a tie."""

    def merit(candidate: str) -> tuple[int, float]:
        rows = _top(start, candidate)
        regularity = math.inf if _is_table(rows, candidate) else start.count(candidate)
        return max(map(as_header, rows), default=0), regularity

    named = _HINT.match(start)
    return max((named[1] if named else "") + ";\t|,", key=merit)


def _filled_rows(table: str, delimiter: str) -> Iterator[list[str]]:
    lines = io.StringIO(_HINT.sub("", table), newline="")
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    return (row for row in rows if any(map(str.strip, row)))


def _top(table: str, delimiter: str) -> list[list[str]]:
    return list(islice(_filled_rows(table, delimiter), HEADER_WITHIN))


def _is_table(top: list[list[str]], delimiter: str) -> bool:
    """Most of the first rows have one number of cells. A title may stand above them."""
    rows = top[:_SAMPLE_ROWS]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    width, count = widths.most_common(1)[0] if widths else (0, 0)
    if count < 2 or count < len(rows) - max(_TITLE_ROWS, len(rows) // 3):
        return False
    return delimiter != "," or not _is_prose([row for row in rows if len(row) == width])


def _is_prose(rows: list[list[str]]) -> bool:
    """Commas are also those of sentences, and of amounts, which must not be cut in two."""
    heading = rows[0]
    if len(heading) < 4 and (not all(heading) or any(len(title.split()) > 4 for title in heading)):
        return True
    is_cut = (_CUT_AMOUNT.search("\0".join(row)) for row in (rows if len(heading) < 4 else [heading]))
    return any(is_cut)
