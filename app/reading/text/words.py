"""One spelling for text that is compared: lower case, no accents, umlauts written out."""

import re
import unicodedata

WORD = re.compile(r"[a-z0-9]+")

_SPELLINGS = (
    {"ä": "ae", "ö": "oe", "ü": "ue", "ı": "i", "ł": "l", "ø": "oe", "đ": "d", "æ": "ae"}
    | dict.fromkeys("’‘`´ʼ", "'")
    | dict.fromkeys("‐‑‒–—−", "-")
)
_ACCENTS = re.compile("[\u0300-\u036f]")


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    text = text.casefold()
    for written, plain in _SPELLINGS.items():  # `translate` would look up every letter.
        if written in text:
            text = text.replace(written, plain)
    return text if text.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
