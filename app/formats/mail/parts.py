"""The parts of a MIME mail, as views of its bytes.

The standard parser holds a mail several times over, line by line, so it is given only the headers.
"""

import binascii
import re
from collections.abc import Iterator
from contextlib import suppress
from email.message import Message
from email.parser import BytesHeaderParser
from itertools import chain, pairwise

from app.formats import limits

_HEADER = re.compile(rb"From |[!-9;-~]+[ \t]*:")
_MAIL_HEADER = re.compile(
    rb"^(from|to|subject|date|message-id|received|content-type|mime-version) *:", re.I | re.M
)
_LEAD = re.compile(rb"(?:\xef\xbb\xbf)?\s*")
_BLANK_LINE = re.compile(rb"(?:\A|\n)\r?\n")
_NOT_BASE64 = re.compile(rb"[^A-Za-z0-9+/]+")
_NEXT_CHUNK = re.compile(rb"=\s*+(?=[A-Za-z0-9+/]++(?:=|[ \t]*+(?:[\r\n]|\Z)))")
_UUENCODED = re.compile(rb"^[!-M][ -`]+", re.M)
_MOST_PARAMETERS = 100
MBOX_DIVIDER = re.compile(rb"^From \S* +\w{3},? [^\n]{0,20}\d:\d\d[^\n]{0,40}\n(?=[!-9;-~]+:)", re.M)


def is_mail(data: bytes) -> bool:
    start = bytes(_trimmed(data)[: limits.HEAD_BYTES])
    if not _HEADER.match(start):
        return False
    head = _BLANK_LINE.split(start, maxsplit=1)[0]
    return len({name.lower() for name in _MAIL_HEADER.findall(head)}) >= 2


def is_mbox(data: bytes) -> bool:
    """With more than one mail in it."""
    return data[:5] == b"From " and MBOX_DIVIDER.search(data, 1) is not None


def parse(data: bytes) -> "Part":
    return Part(_trimmed(data))


class Part:
    def __init__(self, data: memoryview) -> None:
        start = bytes(data[: limits.HEAD_BYTES])
        gap = _BLANK_LINE.search(start)
        lines = start[: gap.start() + 1 if gap else None].splitlines(keepends=True)
        head = lines[: _header_lines(lines)]
        # The limit may fall within a header's name, and that line is then not counted.
        self.is_head_cut = not gap and len(start) < len(data) and len(head) >= max(len(lines) - 1, 1)
        self.head: Message = BytesHeaderParser().parsebytes(b"\n".join(map(_mended, head)))
        _drop_excess_parameters(self.head)
        self.media_type = self.head.get_content_type()
        ends_at_gap = gap and (head == lines or gap.start() == 0)
        self.body = data[gap.end() if gap and ends_at_gap else sum(map(len, head)) :]

    def children(self) -> Iterator["Part"]:
        boundary = self.head.get_boundary() if self.media_type.startswith("multipart/") else None
        if not boundary:
            return
        mark = re.escape(boundary.encode("utf-8", "surrogateescape"))
        start = None
        for line in re.finditer(rb"--%s(--)?[ \t]*(?:\r?\n|\Z)" % mark, self.body):
            if line.start() and self.body[line.start() - 1] != ord("\n"):
                continue
            if start is not None and start < line.start():
                end = line.start() - (2 if self.body[line.start() - 2] == ord("\r") else 1)
                yield Part(self.body[start:end])
            if line[1]:
                return
            start = line.end()
        if start is not None and start < len(self.body):  # Cut off before its last boundary.
            yield Part(self.body[start:])

    def content(self) -> bytes:
        match str(self.head.get("content-transfer-encoding", "")).strip(' \t;"').lower():
            case "base64":
                return _from_base64(self.body)
            case "quoted-printable":
                return binascii.a2b_qp(self.body)
            case "x-uuencode" | "uuencode" | "x-uue":
                with suppress(binascii.Error):
                    return b"".join(map(binascii.a2b_uu, _UUENCODED.findall(self.body)))
        return bytes(self.body)


def _trimmed(data: bytes) -> memoryview:
    lead = _LEAD.match(data)
    return memoryview(data)[lead.end() if lead else 0 :]


def _header_lines(lines: list[bytes]) -> int:
    """A broken line starts the body, unless real headers follow it."""
    last = max((number for number, line in enumerate(lines) if _MAIL_HEADER.match(line)), default=0)
    broken = (
        n for n in range(last, len(lines)) if not _HEADER.match(lines[n]) and not lines[n][:1].isspace()
    )
    return next(broken, len(lines))


def _drop_excess_parameters(head: Message) -> None:
    """The standard parser takes quadratic time over their semicolons."""
    for name, raw in list(head.raw_items()):
        if name.lower() in ("content-type", "content-disposition") and raw.count(";") > _MOST_PARAMETERS:
            head.replace_header(name, ";".join(raw.split(";")[:_MOST_PARAMETERS]))


def _mended(line: bytes) -> bytes:
    line = line.replace(b"\0", b"").rstrip(b"\r\n")
    return re.sub(rb"^([!-9;-~]+)[ \t]+:", rb"\1:", line) if _HEADER.match(line) else b" " + line.lstrip()


def _from_base64(encoded: memoryview) -> bytes:
    """Some mailers pad each chunk, and the decoder stops at the first padding."""
    cuts = chain([0], (padding.end() for padding in _NEXT_CHUNK.finditer(encoded)), [len(encoded)])
    return b"".join(_from_chunk(encoded[start:end]) for start, end in pairwise(cuts))


def _from_chunk(encoded: memoryview) -> bytes:
    with suppress(binascii.Error):
        return binascii.a2b_base64(encoded)
    letters = _NOT_BASE64.sub(b"", encoded)
    return binascii.a2b_base64(letters[: len(letters) - (len(letters) % 4 == 1)] + b"==")
