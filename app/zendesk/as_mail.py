"""A message and its files as one raw mail, so that it is read and shown like any other."""

import base64
import re
from collections.abc import Iterable, Iterator
from email.header import Header
from email.utils import format_datetime
from mimetypes import guess_type
from urllib.parse import quote

from app.zendesk.messages import File, Message

# No line of base64 begins with a dash, so no content can pass for a boundary.
_PARTS, _VERSIONS = "sortroom-parts", "sortroom-versions"
_LINE_BYTES = 57
_ADDRESS = re.compile(r"[\w.+'=%-]{1,64}@[\w.-]{1,255}")


def chunks(message: Message, files: Iterable[tuple[File, Iterable[bytes]]]) -> Iterator[bytes]:
    """The same bytes each time."""
    address, recipient = _address(message.sender), _address(message.recipient)
    yield _head(
        {
            "From": f"{_words(message.sender_name)} {address}".strip(),
            "To": recipient,
            "Subject": _words(message.subject),
            "Date": format_datetime(message.date) if message.date else "",
            "Auto-Submitted": "auto-generated" if message.is_automatic else "",
            "MIME-Version": "1.0",
            "Content-Type": f"multipart/mixed; boundary={_PARTS}",
        }
    )
    yield _part(_PARTS, {"Content-Type": f"multipart/alternative; boundary={_VERSIONS}"})
    versions = {"plain": message.text, "html": message.html}
    for subtype in [name for name, body in versions.items() if body] or ["plain"]:
        head = {"Content-Type": f"text/{subtype}; charset=utf-8"}
        yield from _leaf(_VERSIONS, head, [versions[subtype].encode(errors="replace")])
    yield f"\r\n--{_VERSIONS}--\r\n".encode()
    for file, content in files:
        name = quote(file.name[-200:], safe="", errors="replace")
        media_type = guess_type(name)[0] or ""
        is_picture = media_type.startswith("image/")
        disposition = "inline" if file.is_inline and is_picture else "attachment"
        head = {
            "Content-Type": media_type if is_picture else "application/octet-stream",
            "Content-Disposition": f"{disposition}; filename*=utf-8''{name}",
        }
        yield from _leaf(_PARTS, head, content)
    yield f"\r\n--{_PARTS}--\r\n".encode()


def _leaf(boundary: str, head: dict[str, str], content: Iterable[bytes]) -> Iterator[bytes]:
    yield _part(boundary, head | {"Content-Transfer-Encoding": "base64"})
    rest = b""
    for chunk in content:
        rest += chunk
        whole = len(rest) - len(rest) % _LINE_BYTES
        yield _base64(rest[:whole])
        rest = rest[whole:]
    yield _base64(rest)


def _base64(data: bytes) -> bytes:
    return base64.encodebytes(data).replace(b"\n", b"\r\n")


def _part(boundary: str, head: dict[str, str]) -> bytes:
    return f"\r\n--{boundary}\r\n".encode() + _head(head)


def _head(fields: dict[str, str]) -> bytes:
    return "".join(f"{name}: {value}\r\n" for name, value in fields.items() if value).encode() + b"\r\n"


def _words(text: str) -> str:
    """Always encoded, so that nothing in it can begin another header."""
    words = " ".join(text[:1000].split())
    return Header(words.encode(errors="replace"), "utf-8").encode(linesep="\r\n") if words else ""


def _address(text: str) -> str:
    found = _ADDRESS.findall(text[:1000])
    return f"<{found[-1]}>" if found else ""
