"""Lists that are saved as text: CSV in its dialects, and JSON. Neither is ever held in memory whole."""

import codecs
import csv
import io
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from decimal import Decimal
from itertools import islice
from typing import IO

from app.errors import BadInput, TooLarge
from app.importing.inquiry_list import headings
from app.importing.inquiry_list.model import MOST_COLUMNS, ROW_CHARACTERS, Rows, quoted

START_CHARACTERS = 65_536
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_JSON_START = re.compile(r'\s*(?:\{|\[\s*(?:[\[\]{"\d-]|null|true|false|$))')
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*[\r\n]', re.IGNORECASE)
_SPACE = re.compile(r"\s*")


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


# Deciding byte by byte also reads a list that two programs have added to.
codecs.register_error("or-windows-1252", _as_windows_1252)


@contextmanager
def decoded(file: IO[bytes], encoding: str | None) -> Iterator[IO[str]]:
    encoding = encoding or _encoding(file.read(200))
    errors = "or-windows-1252" if encoding == "utf-8-sig" else "replace"
    file.seek(0)
    try:
        text = io.TextIOWrapper(file, encoding, errors, newline="")
    except (LookupError, ValueError):
        raise BadInput(f"There is no encoding {quoted(encoding)}. Try cp850 or mac-roman.") from None
    try:
        yield text
    except UnicodeError:
        raise BadInput(f"The list is not in {quoted(encoding)}. Leave the option encoding out.") from None
    finally:
        text.detach()


def _encoding(start: bytes) -> str:
    for mark, encoding in _MARKS.items():
        if start.startswith(mark):
            return encoding
    for encoding, high_bytes in (("utf-16-le", start[1::2]), ("utf-16-be", start[::2])):
        if high_bytes.count(0) > len(high_bytes) / 2:
            return encoding
    return "utf-8-sig"


def is_json(start: str) -> bool:
    return bool(_JSON_START.match(start))


def delimiter(start: str, chosen: Mapping[str, str]) -> str:
    """The one that Excel's `sep=` line names, or else the one that gives the best header."""
    if (named := _SEPARATOR_LINE.match(start)) and named[1] not in '" \r':
        return named[1]

    def merit(candidate: str) -> tuple[int, int]:
        rows = islice(csv.reader(io.StringIO(start, newline=""), delimiter=candidate), 50)
        fields = max((headings.likeness(row[:MOST_COLUMNS], chosen) for row in rows), default=0)
        return fields, start.count(candidate)

    return max(",;\t|", key=merit)


def csv_rows(text: IO[str], delimiter: str) -> Rows:
    done = 0
    try:
        # Strict, because a quote that is never closed would swallow the rows below it unseen.
        for row in csv.reader(_lines(text), delimiter=delimiter, skipinitialspace=True, strict=True):
            yield [*row]
            done += 1
    except csv.Error:
        raise BadInput(
            f"Row {done + 1} has a quotation mark that is misplaced or never closed, or a cell of more than "
            f"{csv.field_size_limit():,} characters. Correct it, or save the list again from a spreadsheet."
        ) from None


def _lines(text: IO[str]) -> Iterator[str]:
    while line := text.readline(ROW_CHARACTERS):
        if len(line) == ROW_CHARACTERS:
            raise TooLarge(f"A line is longer than {ROW_CHARACTERS:,} characters. Put one inquiry on each.")
        yield line


def json_items(text: IO[str]) -> Iterator[object]:
    """The items of a list, or objects that follow one another. A page of the API stands for its items."""
    stream = _JsonStream(text)
    if stream.skip("["):
        while not stream.skip("]"):
            yield stream.value()
            if not stream.skip(",") and stream.peek() != "]":
                raise stream.broken()
        if stream.peek():
            raise stream.broken()
    while stream.peek():
        match stream.value():
            case {"items": list(items)} | {"inquiries": list(items)}:
                yield from items
            case item:
                yield item


class _JsonStream:
    _decoder = json.JSONDecoder(parse_float=Decimal, parse_int=Decimal, strict=False)

    def __init__(self, text: IO[str]) -> None:
        self._text, self._buffer, self._at, self._values = text, "", 0, 0

    def peek(self) -> str:
        """The next character that is not a space, with a whole item's worth buffered behind it."""
        while True:
            if len(self._buffer) - self._at < ROW_CHARACTERS and (more := self._text.read(ROW_CHARACTERS)):
                self._buffer, self._at = self._buffer[self._at :] + more, 0
            space = _SPACE.match(self._buffer, self._at)
            if not space or not space[0]:
                return self._buffer[self._at : self._at + 1]
            self._at = space.end()

    def skip(self, character: str) -> bool:
        is_next = self.peek() == character
        self._at += is_next
        return is_next

    def value(self) -> object:
        self.peek()
        try:
            value, self._at = self._decoder.raw_decode(self._buffer, self._at)
        except (ValueError, ArithmeticError, RecursionError):
            raise self.broken() from None
        self._values += 1
        return value

    def broken(self) -> BadInput:
        return BadInput(
            f"The JSON is broken or cut off at item {self._values + 1}, or that item is longer than "
            f"{ROW_CHARACTERS:,} characters. Send one object, or a list of objects."
        )
