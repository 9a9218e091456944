"""Find a model's quotes in the text that it was given."""

import re
import unicodedata
from functools import cache

from app.documents.splitting import Span

_ALIKE = str.maketrans("“”„«»‘’‚‹›–—−‑‐", "\"\"\"\"\"'''''-----")
_ELLIPSIS = re.compile(r"\[?(?:\.{3}|…)\]?")
_HYPHENATION = re.compile(r"(?<=[^\W\d])-(?=\s*[^\W\d])")


class Finder:
    """Spacing, case, hyphenation and the style of quotation marks may differ. Letters and digits may not."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._folded, self._places = _fold(text)
        self._taken: set[Span] = set()
        self._last = 0

    def find(self, quote: str) -> Span | None:
        """Records come in the text's order, so words that stand there twice are found at each in turn."""
        found = self._all([quote]) or self._all(_ELLIPSIS.split(quote))
        if not found:
            return None
        best = min(found, key=lambda span: (span in self._taken, span.start < self._last))
        self._taken.add(best)
        self._last = best.start
        return best

    def _all(self, fragments: list[str]) -> list[Span]:
        wanted = [folded for one in fragments if (folded := _fold(one)[0])]
        spans: list[Span] = []
        start = -1
        while wanted and (start := self._folded.find(wanted[0], start + 1)) >= 0:
            stop = start
            for fragment in wanted:
                if (at := self._folded.find(fragment, stop)) < 0:
                    return spans
                stop = at + len(fragment)
            span = Span(self._places[start], self._places[stop - 1] + 1)
            if not any(map(self._cuts_a_number, span)):
                spans.append(span)
        return spans

    def _cuts_a_number(self, place: int) -> bool:
        return 0 < place < len(self._text) and self._text[place - 1 : place + 1].isdigit()


def _fold(text: str) -> tuple[str, list[int]]:
    """What is compared, and where each of its characters stood."""
    spaced = _HYPHENATION.sub(" ", text.translate(_ALIKE))
    kept = [(one, place) for place, character in enumerate(spaced) for one in _plain(character)]
    return "".join(one for one, _ in kept), [place for _, place in kept]


@cache
def _plain(character: str) -> str:
    return "".join(unicodedata.normalize("NFKD", character).casefold().split())
