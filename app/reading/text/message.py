"""What a letter says, without its subject, its greeting, its signature and the small print below that."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from app.reading.text.letter import SUBJECT
from app.reading.text.passages import Passage
from app.reading.vocabulary.senses import Cue

_SHORT = 7  # In words.
_GREETING = re.compile(r"(?:hi|hello|hallo|moin|servus|liebe[rs]?|guten|good|morning|afternoon)\b", re.I)
_CLOSING = re.compile(r"(?:thanks|thank you|thx|ta|cheers|best|all the best|take care|danke)\b", re.I)


def of(passages: Sequence[Passage]) -> Iterator[Passage]:
    for document, group in groupby(passages, lambda one: one.document):
        own = [] if document == SUBJECT else list(group)
        end = next((at for at, one in enumerate(own) if at and _is_a_closing(one)), None)
        if end is None:  # The name stands alone, after the last sentence.
            end = max((at + 1 for at, one in enumerate(own) if _says_something(one)), default=0)
        yield from (one for one in own[:end] if not _is_a_greeting(one))


def _is_a_greeting(passage: Passage) -> bool:
    is_one = Cue.OPENING in passage.senses or _GREETING.match(passage.text)
    return bool(is_one) and len(passage.words) <= _SHORT and not any(map(str.isdigit, passage.text))


def _is_a_closing(passage: Passage) -> bool:
    is_informal = _CLOSING.match(passage.text) and len(passage.words) <= 3
    return bool(is_informal) or (
        Cue.CLOSING in passage.senses and not passage.amounts and len(passage.words) <= 2 * _SHORT
    )


def _says_something(passage: Passage) -> bool:
    return (
        len(passage.words) > _SHORT
        or passage.text.endswith((".", "!", "?"))
        or any(map(str.isdigit, passage.text))
    )
