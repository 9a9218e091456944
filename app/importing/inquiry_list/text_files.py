"""Lists that are saved as text: CSV in its dialects, and JSON. Neither is ever held in memory whole."""

import csv
import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from tempfile import SpooledTemporaryFile
from typing import IO

from app.errors import BadInput, TooLarge
from app.formats.text import decode
from app.importing.inquiry_list.model import ROW_CHARACTERS, Rows, quoted

START_CHARACTERS = 65_536
_BLOCK_BYTES = 65_536
_NOT_ASCII = bytes(range(128, 256))
_JSON_START = re.compile(r'\s*(?:\{|\[\s*(?:[\[\]{"\d-]|null|true|false|$))')
_NO_LISTS = {
    "a PDF": r"%PDF-",
    "HTML or XML, whatever its name": r"(?i)\s*<(?:\?xml|!doctype|html|table|meta)\b",
    "JSON with a line of other text above it": r'\s*(?:```|//|/\*|#).*\n\s*(?:\[\s*)?\{\s*"',
}
_SPACE = re.compile(r"\s*")


@contextmanager
def decoded(file: IO[bytes], encoding: str | None) -> Iterator[IO[str]]:
    # A list starts with ASCII, as JSON does. So its first bytes tell UTF-16, even without a mark.
    form = json.detect_encoding(file.read(4))
    file.seek(0)
    with (
        _as(file, encoding or form) if encoding or not form.startswith("utf-8") else _by_blocks(file) as text
    ):
        yield text


@contextmanager
def _as(file: IO[bytes], encoding: str) -> Iterator[IO[str]]:
    try:
        text = io.TextIOWrapper(file, encoding, "replace", newline="")
    except (LookupError, ValueError):
        raise BadInput(f"There is no encoding {quoted(encoding)}. Try cp850 or mac-roman.") from None
    try:
        yield text
    except UnicodeError:
        raise BadInput(f"The list is not in {quoted(encoding)}. Leave the option encoding out.") from None
    finally:
        text.detach()


@contextmanager
def _by_blocks(file: IO[bytes]) -> Iterator[IO[str]]:
    """Each block is decoded by itself, which also reads a list that two programs have added to."""
    with SpooledTemporaryFile(_BLOCK_BYTES, "w+", encoding="utf-8", newline="") as text:
        block = b""
        while more := file.read(_BLOCK_BYTES):
            block += more
            end = len(block.rstrip(_NOT_ASCII)) or len(block)  # Not within a character.
            text.write(decode(block[:end]))
            block = block[end:]
        text.write(decode(block))
        text.seek(0)
        yield text


def check_kind(start: str) -> None:
    for kind, signature in _NO_LISTS.items():
        if re.match(signature, start):
            raise BadInput(f"The file is {kind}. Save the list as XLSX, ODS, CSV or plain JSON.")


def is_json(start: str) -> bool:
    return bool(_JSON_START.match(start))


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
