"""Rich text, as a file or as the body of an Outlook mail."""

import re
from collections.abc import Iterator
from dataclasses import replace

from striprtf.striprtf import remove_pict_groups, rtf_to_text, specialchars

from app.formats import superscripts, text
from app.formats.limits import Limits
from app.formats.model import Document, Found, Unread, Unreadable
from app.formats.opener import Opener

_PICTURE = re.compile(rb"[0-9a-f\r\n]{2000,}", re.I)
_HIDING = ("deleted", "strike", "striked", "v")
_HIDES_OR_RAISES = re.compile(rf"\\(?:{'|'.join(_HIDING)}|super|up)(?![a-z0])")
_TOKEN = re.compile(r"\\([a-zA-Z]{1,32})(-?\d{1,10})? ?|\\'[0-9a-fA-F]{2}|\\.|[{}]|[^\\{}]+", re.S)
_LAYOUT = {"par", "line", "tab", "cell", "nestcell", "row", "sect", "page"}


def read(data: bytes, name: str, opener: Opener) -> Found:
    letter = document(data, name, opener.limits)
    if letter.unread or letter.text.strip():
        return [letter]
    return [replace(letter, unread=Unread.UNSUPPORTED if b"\\pict" in data else Unread.ILLEGIBLE)]


def document(data: bytes, name: str, limits: Limits) -> Document:
    source = _PICTURE.sub(b"", data)
    if len(source) > limits.markup_characters:
        raise Unreadable(Unread.TOO_LARGE)
    markup = remove_pict_groups(text.decode(source))  # type: ignore[no-untyped-call]
    seen = "".join(_seen(markup)) if _HIDES_OR_RAISES.search(markup) else markup
    return text.document(rtf_to_text(seen, errors="replace"), name, limits)  # type: ignore[no-untyped-call]


def _seen(markup: str) -> Iterator[str]:
    """Without what is struck out, deleted or hidden, and with raised digits as superscripts.

    Each lasts until it is switched off or its group ends.
    """
    hiding: frozenset[str] = frozenset()
    is_raised = False
    outside = []
    for token in _TOKEN.finditer(markup):
        word = token[1]
        if token[0] == "{":
            outside.append((hiding, is_raised))
        elif token[0] == "}":
            hiding, is_raised = outside.pop() if outside else (hiding, is_raised)
        elif word in _HIDING:
            hiding = hiding - {word} if token[2] == "0" else hiding | {word}
        elif word == "plain":
            hiding, is_raised = frozenset(), False
        elif word in ("super", "nosupersub", "sub", "dn"):
            is_raised = word == "super" and token[2] != "0"
        elif word == "up":
            is_raised = int(token[2] or 6) >= superscripts.LEAST_HALF_POINTS
        elif hiding and _is_a_character(token):
            continue
        elif is_raised and not token[0].startswith("\\"):
            yield superscripts.raised(token[0])
            continue
        yield token[0]


def _is_a_character(token: re.Match[str]) -> bool:
    if word := token[1]:
        return word == "u" or (word in specialchars and word not in _LAYOUT)
    return token[0] not in ("\\*", "\\\n", "\\\r")
