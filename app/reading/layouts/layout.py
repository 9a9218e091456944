"""What is known of a form: its fixed words, which may follow which, and where its total stands.

A letter is compared as an outline: its words as written, with a mark for each amount and each number.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import groupby, pairwise
from typing import NamedTuple
from zlib import crc32

from pydantic import BaseModel

from app.reading.model import Kind
from app.reading.text.words import fold

Outline = Sequence[str]

AMOUNT, NUMBER, BREAK, END = "#", "9", "|", "$"  # An amount's mark is followed by its value.
NAME, STRANGE = "*", "?"  # For words that the form lacks: with a capital, and without.
_MARKS = (NUMBER, BREAK, END)
_LONGEST_LABEL = 3  # In words.


class Layout(BaseModel, frozen=True):
    """Words are held as checksums, and only those that stand in the letters of several clients."""

    id: int | None = None  # None for one that rests on a single correction, and so only warns.
    kind: Kind
    words: frozenset[int]
    pairs: frozenset[int]
    total: frozenset[int]  # Its places. Only a balance is sure to have any.
    lines: dict[int, int] = {}  # The place and the sign of each amount that the total is the sum of.


class Run(NamedTuple):
    """A fixed word, an amount, or all the words that fill one field."""

    mark: str
    words: list[str]


def checksum(*words: object) -> int:
    return crc32(" ".join(map(str, words)).encode())


def is_a_word(token: str) -> bool:
    return token not in _MARKS and not token.startswith(AMOUNT)


def masked(outline: Outline, fixed: Collection[int], names: Collection[str]) -> list[Run]:
    def mark(token: str) -> str:
        if not is_a_word(token):
            return token[0]
        word = fold(token)
        return word if checksum(word) in fixed else NAME if token[0].isupper() or word in names else STRANGE

    runs = []
    for key, group in groupby(outline, mark):
        tokens = list(group)
        runs += [Run(key, tokens)] if key in (NAME, NUMBER, STRANGE) else [Run(key, [one]) for one in tokens]
    return runs


def pairs(runs: Iterable[Run]) -> Iterator[tuple[int, Run, Run]]:
    return ((checksum(one.mark, other.mark), one, other) for one, other in pairwise(runs))


def places(runs: Sequence[Run]) -> dict[int, Decimal]:
    """An amount has several: it is the first or the last after one, two or three words, and so far after."""
    found: dict[int, Decimal] = {}
    start = 0
    for at, run in enumerate(runs):
        if run.mark != AMOUNT:
            start = at + 1
            continue
        value = Decimal(run.words[0].removeprefix(AMOUNT))
        for length in range(1, _LONGEST_LABEL + 1):
            label = [one.mark for one in runs[max(start - length, 0) : start]]
            found.setdefault(checksum("first", at - start, *label), value)
            found[checksum("last", at - start, *label)] = value
    return found
