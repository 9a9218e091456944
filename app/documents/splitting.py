"""Cut a text into overlapping spans, at the most natural place near each one's end."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

SMALLEST = 300
_OVERLAP = 0.1
# Paragraphs, lines, sentences, words.
_BOUNDARIES = [re.compile(one) for one in (r"\n[ \t]*\n", r"\n", r"[.!?;]\s|[。！？]", r"\s")]


class Span(NamedTuple):
    start: int
    stop: int


def spans(pieces: Iterable[str], size: int, start: int = 0) -> Iterator[Span]:
    """Of at most `size` characters, over all the text but blank stretches. One piece is held at a time."""
    held = ""
    for piece in pieces:
        held += piece
        while len(held) > size:
            stop = _last_boundary(held, size * 3 // 4, size)
            if held[:stop].strip():
                yield Span(start, start + stop)
            overlap = int(size * _OVERLAP)
            resume = _last_boundary(held, stop - 2 * overlap, stop - overlap)
            held, start = held[resume:], start + resume
    if held.strip():
        yield Span(start, start + len(held))


def halves(text: str, start: int) -> list[Span]:
    """Two, or at times three, in place of one that was too much. None if it is too short to split."""
    return list(spans([text], len(text) * 3 // 5, start)) if len(text) > SMALLEST else []


def _last_boundary(text: str, earliest: int, latest: int) -> int:
    for boundary in _BOUNDARIES:
        if ends := [found.end() for found in boundary.finditer(text, earliest, latest)]:
            return ends[-1]
    return latest
