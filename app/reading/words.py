"""One spelling for text that is compared: lower case, no accents, umlauts written out."""

import re
import unicodedata

WORD = re.compile(r"[a-z0-9]+")

_SPELLINGS = str.maketrans(
    {"ä": "ae", "ö": "oe", "ü": "ue", "ı": "i", "ł": "l", "ø": "oe", "đ": "d", "æ": "ae"}
    | dict.fromkeys("’‘`´ʼ", "'")
    | dict.fromkeys("‐‑‒–—−", "-")
)
_ACCENTS = re.compile("[\u0300-\u036f]")


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold().translate(_SPELLINGS)))
