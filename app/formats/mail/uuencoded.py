"""Files that a host system has uuencoded into the text of a mail, which mail programs show as attachments."""

import binascii
import re
from collections.abc import Iterator

from app.formats import text

_FILE = re.compile(
    rb"^begin [0-7]{3,4} (?P<name>[^\r\n]{1,255})\r?\n"
    rb"(?P<lines>[!-M][ -`]{4,}+\r?\n(?:[ -`]*+\r?\n)*+)(?P<end>end[ \t]*\r?$)?",
    re.M,
)


def split(data: bytes) -> tuple[bytes, Iterator[tuple[str, bytes]]]:
    """The text without them, and each one's name and content. One that is cut off has no content."""
    files = (
        (text.clean(text.decode(file["name"])).strip(), _decoded(file["lines"]) if file["end"] else b"")
        for file in _FILE.finditer(data)
    )
    return _FILE.sub(b"", data), files


def _decoded(lines: bytes) -> bytes:
    # A line's first character gives its length. Some programs add a check digit beyond it.
    exact = (line[: 1 + (((line[0] - 32) & 63) * 4 + 2) // 3] for line in lines.splitlines() if line)
    try:
        return b"".join(map(binascii.a2b_uu, exact))
    except binascii.Error:
        return b""
