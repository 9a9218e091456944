"""The formats that a letter may come in, told by content. A new format is one module, listed here."""

from typing import Protocol

from app.formats import delimited, html, pdf, text
from app.formats.model import Document, Unread


class Format(Protocol):
    def recognises(self, data: bytes) -> bool: ...

    def read(self, data: bytes, name: str, charset: str | None = None) -> Document: ...


FORMATS: tuple[Format, ...] = (pdf, html, delimited, text)  # The most particular first.


def read(data: bytes, name: str, charset: str | None = None) -> Document:
    if not data:
        return Document(name, unread=Unread.DAMAGED)
    for candidate in FORMATS:
        if candidate.recognises(data):
            return candidate.read(data, name, charset)
    return Document(name, unread=Unread.UNSUPPORTED)
