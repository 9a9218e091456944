"""The words by which a reply is found: its own, and those of what it is filed under.

Text and query are cut into words here and not by PostgreSQL, whose parser keeps an address or a file number
whole and knows no two spellings of an umlaut.
"""

import re
from collections.abc import Iterable, Iterator

from app.reading.text.words import fold

FILED = "="
"""Begins each word that comes from the books, so that a later decision can replace just those."""

_WORD_BYTES = 40
_WORD = re.compile(r"[^\W\d_]+|\d+")
_SPACED_NUMBER = re.compile(r"(?<!\d)\d+(?: \d+)+")  # not from each digit, which is quadratic


def own(text: str) -> Iterator[str]:
    """A reference or an amount counts in its pieces and whole, so its punctuation does not matter."""
    folded = fold(text)
    for chunk in dict.fromkeys([*folded.split(), *_SPACED_NUMBER.findall(folded)]):
        pieces = _WORD.findall(chunk)
        yield from map(_cut, pieces)
        if len(pieces) > 1:
            yield _cut("".join(pieces))


def filed(texts: Iterable[str]) -> list[str]:
    return sorted({FILED + word for text in texts for word in own(text)})


def tsquery(typed: str, *, or_filed: bool = False) -> str:
    """Only letters and digits get through, so nothing that is typed acts as an operator."""
    marks = ("", FILED) if or_filed else ("",)

    def either(word: str, star: str = "") -> str:
        return "({})".format(" | ".join(f"'{mark}{_cut(word)}'{star}" for mark in marks))

    terms = []
    for chunk in fold(typed).split():
        if pieces := _WORD.findall(chunk):
            star = ":*" if chunk.endswith("*") else ""
            apart = " & ".join([*map(either, pieces[:-1]), either(pieces[-1], star)])
            terms.append(f"({either(''.join(pieces), star)} | {apart})" if len(pieces) > 1 else apart)
    return " & ".join(terms)


def _cut(word: str) -> str:
    return word.encode()[:_WORD_BYTES].decode(errors="ignore")
