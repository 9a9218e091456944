"""The sentences that a clerk has added to a sender's usual letter. They are seldom there for nothing."""

from collections.abc import Sequence

from app.reading.case import Case
from app.reading.layouts.layout import Outline, is_a_word
from app.reading.text import outline
from app.reading.text.letter import SUBJECT
from app.reading.text.passages import Passage
from app.reading.text.words import fold

_FEWEST_WORDS = 25  # Different ones. A shorter letter is like too many others.
_ALIKE = 0.75  # The share of an earlier letter's words that this one must have.
_NEW_WORDS = 2  # Without a capital, as names and addresses always differ.


def find(case: Case, earlier: Sequence[Outline]) -> list[Passage]:
    """`earlier` are letters of this sender that were booked."""
    written = outline.of(case.mail) if earlier else []
    own = _words(written)
    alike = [one for one in map(_words, earlier) if _FEWEST_WORDS <= len(one) <= len(one & own) / _ALIKE]
    if not alike:
        return []
    new = {fold(word) for word in written if word[0].islower()}.difference(*alike)
    return [
        one for one in case.passages if one.document != SUBJECT and len(new & set(one.words)) >= _NEW_WORDS
    ]


def _words(written: Outline) -> set[str]:
    return {fold(word) for word in set(written) if is_a_word(word)}
