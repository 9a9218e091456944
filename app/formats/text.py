"""Plain text: bytes in any charset to characters, and characters to lines and cells."""

import codecs
import re
import unicodedata
from contextlib import suppress

from app.formats.limits import Limits
from app.formats.model import Cell, Document, Line, Page, Unread

_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b-\u200f\u202a-\u202e\u2060\ufeff\ud800-\udfff]"
)
_ODD_SPACE = re.compile("[\xa0\u2000-\u200a\u202f]")
# Normalising sorts a run of accents in quadratic time. No language needs thirty on one letter.
_PILED_UP = re.compile(r"([^\w\s\x00-\xff]{30})[^\w\s\x00-\xff]+")
_LEADER = re.compile(r"(?:\. ?){4,}|[_…]{3,}|[|│]")
_CELL = re.compile(r"\S+(?: \S+)*")
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_ALIASES = {
    "ks_c_5601-1987": "cp949",
    "iso-8859-1": "cp1252",
    "latin1": "cp1252",
    "unicode-1-1-utf-7": "utf-7",
}


def decode(data: bytes, charset: str | None = None) -> str:
    """Valid UTF-8 is no accident, so it outranks the declared charset, which is often wrong."""
    declared = _ALIASES.get((charset or "").lower(), charset or "ascii")
    if data.startswith(_UTF16_MARKS):
        return data.decode("utf-16", "replace")
    for encoding in (declared,) if data.isascii() else ("utf-8", declared):
        with suppress(LookupError, ValueError):
            return data.decode(encoding)
    mostly_utf8 = data.decode("utf-8", "replace")
    damaged = mostly_utf8.count("\ufffd")
    intact = sum(not character.isascii() for character in mostly_utf8) - damaged
    return mostly_utf8 if intact > damaged else data.decode("cp1252", "replace")


def clean(text: str) -> str:
    """Drop what no reader sees and no database stores, and undo UTF-8 that was encoded twice."""
    if "Ã" in text or "Â" in text or "â‚¬" in text:
        with suppress(UnicodeError):
            text = text.encode("cp1252").decode("utf-8")
    seen = _ODD_SPACE.sub(" ", _INVISIBLE.sub("", text))
    return seen if seen.isascii() else unicodedata.normalize("NFC", _PILED_UP.sub(_thinned, seen))


def _thinned(run: re.Match[str]) -> str:
    return run[1] + "".join(one for one in run[0][len(run[1]) :] if unicodedata.category(one)[0] != "M")


def to_line(text: str) -> Line:
    """Cells end at a tab, a bar, a row of dots or two spaces."""
    spaced = _LEADER.sub(lambda leader: " " * max(len(leader[0]), 2), text.replace("\t", " \t").expandtabs())
    return Line(tuple(Cell(cell[0], cell.start(), cell.end()) for cell in _CELL.finditer(spaced)))


def to_lines(text: str) -> list[Line]:
    return [to_line(line) for line in clean(text).splitlines()]


def recognises(data: bytes) -> bool:
    start = data[:2000]
    controls = sum(byte < 9 or 13 < byte < 27 for byte in start)
    return start.startswith(_UTF16_MARKS) or controls <= len(start) / 100


def read(data: bytes, name: str, limits: Limits, charset: str | None = None) -> Document:
    return document(decode(data, charset), name, limits)


def document(text: str, name: str, limits: Limits) -> Document:
    kept = text[: limits.text_characters]
    return Document(name, (Page(tuple(to_lines(kept))),), Unread.TOO_LARGE if len(kept) < len(text) else None)
