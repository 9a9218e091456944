"""A mail's words as written, with a mark for each amount and number: what form letters are compared by."""

import re
from collections.abc import Iterator
from functools import lru_cache

from app.formats.model import Mail
from app.reading.layouts.layout import AMOUNT, BREAK, END, NUMBER
from app.reading.text.tokens import amounts_in
from app.reading.text.words import fold
from app.reading.vocabulary.phrases import months

_LONGEST_FORM = 30_000  # In characters.
_WORD = re.compile(r"[^\W\d_]+")
_NUMBER = re.compile(r"[\d@]|www\.|://")


def of(mail: Mail) -> list[str]:
    """Empty if it is too long. The subject is left out, as it is mostly the office's own."""
    texts = tuple(one.text for one in (mail.body, *mail.attachments) if not one.decorative)
    return [] if sum(map(len, texts)) > _LONGEST_FORM else list(_of_texts(texts))


@lru_cache(maxsize=8)  # Two readers and the stored files each ask for it.
def _of_texts(texts: tuple[str, ...]) -> tuple[str, ...]:
    return (*(token for text in texts for token in (BREAK, *_tokens(text))), END)


def _tokens(text: str) -> Iterator[str]:
    start = 0
    for span, amount in amounts_in(text):
        yield from _words(text[start : span.start])
        yield f"{AMOUNT}{amount.value}"
        start = span.stop
    yield from _words(text[start:])


def _words(text: str) -> Iterator[str]:
    chunks = text.split()
    numbers = {at for at, chunk in enumerate(chunks) if _NUMBER.search(chunk)}
    for at, chunk in enumerate(chunks):
        is_beside_a_number = at - 1 in numbers or at + 1 in numbers  # Or it is Jan or May.
        is_a_month = is_beside_a_number and fold(chunk.rstrip(".,")) in months()
        yield from [NUMBER] if at in numbers or is_a_month else _WORD.findall(chunk)
