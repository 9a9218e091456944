"""Rich text, as a file or as the body of an Outlook mail."""

import re
from dataclasses import replace

from striprtf.striprtf import rtf_to_text

from app.formats import limits, text
from app.formats.model import Document, Found, Unread, Unreadable
from app.formats.opener import Opener

_PICTURE = re.compile(rb"[0-9a-f\r\n]{2000,}", re.I)
_UNSEEN = re.compile(r"\{(?=[^{}]*\})[^{}]*?\\(?:deleted|strike|v)(?![a-z0-9])[^{}]*\}")


def read(data: bytes, name: str, opener: Opener) -> Found:
    letter = document(data, name)
    return [letter if letter.unread or letter.text.strip() else replace(letter, unread=Unread.ILLEGIBLE)]


def document(data: bytes, name: str) -> Document:
    source = _PICTURE.sub(b"", data)
    if len(source) > limits.HTML_CHARACTERS:
        raise Unreadable(Unread.TOO_LARGE)
    words = rtf_to_text(_UNSEEN.sub("{}", text.decode(source)), errors="replace")  # type: ignore[no-untyped-call]
    return text.document(words, name)
