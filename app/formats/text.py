"""Plain text: bytes in any charset to characters, and characters to lines and cells."""

import codecs
import math
import re
import unicodedata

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
# Valid Unicode is no accident, so it outranks the declared charset, which is often wrong. Latin-1 takes
# any bytes, and is mostly declared where Windows-1252 is meant.
_RANKS = {"utf_8": 0, "utf_16": 0, "utf_32": 0, "cp1252": 2, "latin_1": 3}
_DECLARED_RANK = 1
# Only lines with these go to ftfy, which would also change some that are right, such as "Gruß€" and "Ø²".
_GARBLED = re.compile("[ÂÃÅÐ\x80-\x9f]|â[€‚„]|[a-z]Ä|ï»¿")


def decode(data: bytes, charset: str | None = None) -> str:
    """Of the charsets that fit, the first in rank. The library's own choice reads a short "£5" as "Â£5"."""
    from charset_normalizer import from_bytes  # The web process seldom needs it.

    fitting = from_bytes(
        data,
        cp_isolation=[*_RANKS, charset or "cp1252"],
        cp_exclusion=["utf_8"] if data.isascii() else [],  # ISO-2022 and UTF-16 can pass for it.
        threshold=math.inf,
        language_threshold=math.inf,
        preemptive_behaviour=False,
        steps=1,
        chunk_size=16,
    )
    return str(min(fitting, key=lambda match: _RANKS.get(match.encoding, _DECLARED_RANK)))


def clean(text: str) -> str:
    """Drop what no reader sees and no database stores, and undo UTF-8 that was encoded twice."""
    if not text.isascii() and _GARBLED.search(text):
        text = "\n".join(map(_repaired, text.split("\n")))
    seen = _ODD_SPACE.sub(" ", _INVISIBLE.sub("", text))
    return seen if seen.isascii() else unicodedata.normalize("NFC", _PILED_UP.sub(_thinned, seen))


def _repaired(line: str) -> str:
    from ftfy import fix_encoding  # It takes 4 MB, and few texts need it.

    return fix_encoding(line) if _GARBLED.search(line) else line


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
