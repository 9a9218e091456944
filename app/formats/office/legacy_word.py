"""The binary DOC of Word 97 to 2003: its text and tables, without what is struck out, deleted or hidden.

The names in comments are those of Microsoft's specification, MS-DOC.
"""

import re
import struct
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from olefile import OleFileIO

from app.formats import superscripts, text
from app.formats.model import Document, Unread, Unreadable
from app.formats.opener import Opener

_MAGIC, _WORD_97 = 0xA5EC, 0xC0
_ENCRYPTED, _SECOND_TABLE = 0x0100, 0x0200
_LENGTHS = 0x4C  # Of the body, footnotes, headers, macros, comments, endnotes and two kinds of text box.
_COMMENTS = 4
_CHARACTER_PAGES, _PARAGRAPH_PAGES, _PIECES = 0xFA, 0x102, 0x1A2  # Where each one's place and size stand.
_PAGE = 512
_ONE_BYTE = 0x4000_0000

_HIDING = (0x0800, 0x0837, 0x083C, 0x2A53)  # Deleted, struck out, hidden, struck out twice.
_SCRIPT, _POSITION, _ENDS_ROW, _TABLE = 0x2A48, 0x4845, 0x2417, 0xD608
_OPERAND_BYTES = (1, 1, 2, 4, 2, 2, 0, 3)

_FIELD_MARK = re.compile("([\x13\x14\x15])")
_PICTURE = re.compile("[\x01\x08]")
_CHARACTERS = str.maketrans({"\x0b": "\n", "\x0c": "\n", "\x0e": "\n", "\x1e": "-"})

_Properties = dict[int, bytes]


class _Run(NamedTuple):
    end: int  # In bytes of the main stream.
    properties: bytes


def read(file: "OleFileIO[str]", name: str, opener: Opener) -> Document:
    main = _stream(file, "WordDocument", opener)
    magic, version, flags = struct.unpack_from("<HH6xH", main)
    if magic != _MAGIC or version < _WORD_97:
        raise Unreadable(Unread.UNSUPPORTED)
    if flags & _ENCRYPTED:
        raise Unreadable(Unread.PASSWORD)
    table = _stream(file, "1Table" if flags & _SECOND_TABLE else "0Table", opener)
    words = _without_field_codes("".join(_shown(main, table, opener.limits.text_characters)))
    letter = text.document(_laid_out(words), name, opener.limits)
    if letter.text.strip():
        return letter
    return replace(letter, unread=Unread.UNSUPPORTED if _PICTURE.search(words) else Unread.ILLEGIBLE)


def _stream(file: "OleFileIO[str]", name: str, opener: Opener) -> bytes:
    opener.unpack(file.get_size(name))
    return file.openstream(name).read()


def _part(main: bytes, table: bytes, at: int) -> bytes:
    start, size = struct.unpack_from("<II", main, at)
    return table[start : start + size]


def _shown(main: bytes, table: bytes, most: int) -> Iterator[str]:
    """A cell ends in a bell character, and a row in a NUL."""
    characters = _runs(main, _part(main, table, _CHARACTER_PAGES), of_paragraphs=False)
    paragraphs = _runs(main, _part(main, table, _PARAGRAPH_PAGES), of_paragraphs=True)
    row_ends = {run.end for run in paragraphs if _properties(run.properties).get(_ENDS_ROW) == b"\1"}
    cuts = sorted({*row_ends, *(run.end for run in characters)})
    for start, end, width in _pieces(main, table, most):
        for first, last in pairwise(
            [start, *cuts[bisect_right(cuts, start) : bisect_right(cuts, end - 1)], end]
        ):
            words = main[first:last].decode("cp1252" if width == 1 else "utf-16-le", "replace")
            if last in row_ends:
                words = words[:-1] + "\0"
            at = bisect_right(characters, first, key=lambda run: run.end)
            yield _formatted(words, _properties(characters[at].properties) if at < len(characters) else {})


def _formatted(words: str, properties: _Properties) -> str:
    # 0x81 stands for the opposite of what the style says, and so as good as always for "on".
    if any(properties.get(code) in (b"\x01", b"\x81") for code in _HIDING):
        return re.sub("[^\0\x07\r\x13-\x15]", "", words)
    rise = int.from_bytes(properties.get(_POSITION, b""), "little", signed=True)
    is_raised = properties.get(_SCRIPT) == b"\1" or rise >= superscripts.LEAST_HALF_POINTS
    return superscripts.raised(words) if is_raised else words


def _pieces(main: bytes, table: bytes, most: int) -> Iterator[tuple[int, int, int]]:
    """From and up to which byte each piece of the text runs, and the bytes of a character (Clx)."""
    pieces, at = _part(main, table, _PIECES), 0
    while pieces[at] == 1:
        at += 3 + struct.unpack_from("<H", pieces, at + 1)[0]
    count = (struct.unpack_from("<I", pieces, at + 1)[0] - 4) // 12
    starts = struct.unpack_from(f"<{count + 1}I", pieces, at + 5)
    if list(starts) != sorted(starts):
        raise Unreadable(Unread.DAMAGED)
    if starts[-1] > most:
        raise Unreadable(Unread.TOO_LARGE)
    lengths = struct.unpack_from("<8I", main, _LENGTHS)
    before, after = sum(lengths[:_COMMENTS]), sum(lengths[: _COMMENTS + 1])
    for number, (first, last) in enumerate(pairwise(starts)):
        (place,) = struct.unpack_from("<I", pieces, at + 5 + 4 * len(starts) + 8 * number + 2)
        place, width = ((place - _ONE_BYTE) // 2, 1) if place & _ONE_BYTE else (place, 2)
        if place + (last - first) * width > len(main):
            raise Unreadable(Unread.DAMAGED)
        for start, end in ((first, min(last, before)), (max(first, after), last)):
            if start < end:
                yield place + (start - first) * width, place + (end - first) * width, width


def _runs(main: bytes, index: bytes, of_paragraphs: bool) -> list[_Run]:
    """The stretches that are formatted alike, in order (PlcBteChpx or PlcBtePapx, and their pages)."""
    count = max(len(index) - 4, 0) // 8
    runs = []
    for number in dict.fromkeys(struct.unpack(f"<{count}I", index[len(index) - 4 * count :])):
        page = main[number * _PAGE : (number + 1) * _PAGE]
        ends = struct.unpack_from(f"<{page[-1]}I", page, 4)
        for position, end in enumerate(ends):
            at = 2 * page[4 + 4 * len(ends) + position * (13 if of_paragraphs else 1)]
            if not at:
                properties = b""
            elif not of_paragraphs:
                properties = page[at + 1 : at + 1 + page[at]]
            elif page[at]:  # Its length is given in one of two ways. The style's number comes first.
                properties = page[at + 3 : at + 2 * page[at]]
            else:
                properties = page[at + 4 : at + 2 + 2 * page[at + 1]]
            runs.append(_Run(end, properties))
    return sorted(runs)


def _properties(packed: bytes) -> _Properties:
    """Each has a code (Sprm), whose highest bits give the size of its value."""
    found, at = {}, 0
    while at + 2 < len(packed):
        (code,) = struct.unpack_from("<H", packed, at)
        stated = int.from_bytes(packed[at + 2 : at + (4 if code == _TABLE else 3)], "little")
        size = _OPERAND_BYTES[code >> 13] or 1 + stated
        found[code] = packed[at + 2 : at + 2 + size]
        at += 2 + size
    return found


def _without_field_codes(words: str) -> str:
    """A field is its code and then, after a separator, what it shows. Fields may be nested."""
    shown, in_code, codes = [], [], 0
    for piece in _FIELD_MARK.split(words):
        if piece == "\x13":
            in_code.append(True)
            codes += 1
        elif piece in ("\x14", "\x15") and in_code:
            codes -= in_code.pop()
            in_code += [False] * (piece == "\x14")
        elif not codes:
            shown.append(piece)
    return "".join(shown)


def _laid_out(words: str) -> str:
    """A row to a line. Other paragraphs get a gap below, unless tabs make them the rows of one table."""
    paragraphs = words.translate(_CHARACTERS).replace("\x07", "\t").replace("\0", "\r").split("\r")
    return "".join(one + ("\n" if "\t" in one else "\n\n") for one in paragraphs)
