"""Take clients' names and references out of a text that has to stay."""

import re
from collections.abc import Iterable, Sequence

from app.reading.matching.keys import compact, name_words
from app.reading.model import Claim, Evidence, Inquiry

BLANK = "[removed]"

_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)*")
_SHORTEST_REFERENCE = 4


class Redactor:
    """What the inquiries that are `kept` have too, such as a family name or a joint account, stays."""

    def __init__(self, gone: Sequence[Inquiry], kept: Sequence[Inquiry] = ()) -> None:
        self._names = _names(gone) - _names(kept)
        longest_first = sorted(_references(gone) - _references(kept), key=len, reverse=True)
        spaced = (r"[\W_]{0,3}".join(reference) for reference in longest_first)
        self._references = re.compile(
            rf"(?<![^\W_])(?:{'|'.join(spaced) or '(?!)'})(?![^\W_])", re.IGNORECASE
        )

    def __call__(self, text: str) -> str:
        text = self._references.sub(BLANK, text)
        return _WORD.sub(lambda word: BLANK if self._names & {*name_words(word[0])} else word[0], text)

    def evidence(self, quotes: Iterable[Evidence]) -> list[Evidence]:
        return [
            one.model_copy(update={"quote": self(one.quote), "source": self(one.source)}) for one in quotes
        ]

    def claim(self, claim: Claim) -> Claim:
        return claim.model_copy(update={"evidence": self.evidence(claim.evidence)})


def _names(inquiries: Sequence[Inquiry]) -> set[str]:
    return {word for one in inquiries for word in name_words(one.client_name)}


def _references(inquiries: Sequence[Inquiry]) -> set[str]:
    written = (text for one in inquiries for text in (one.client_reference, one.creditor_reference))
    return {reference for reference in map(compact, written) if len(reference) >= _SHORTEST_REFERENCE}
