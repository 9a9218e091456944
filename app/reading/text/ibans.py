"""The account to pay into, where a letter names exactly one."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from schwifty import IBAN
from schwifty.exceptions import InvalidChecksumDigits, SchwiftyException

from app.reading.text.letter import BODY, Account
from app.reading.text.passages import Passage
from app.reading.vocabulary.senses import Grammar

_START = re.compile(r"(?<![A-Za-z0-9])(?=([A-Z]{2} ?\d\d(?: ?[A-Z0-9]){11,30}))")
_SHORTEST = 15


def find(passages: Sequence[Passage]) -> list[Account]:
    """The distinct accounts offered for payment. Those in the body outrank a letterhead's."""
    offered = [one for p in passages if Grammar.STALE_ACCOUNT not in p.senses for one in _in_passage(p)]
    in_body = [one for one in offered if one.sentence.document == BODY]
    return list({one.iban: one for one in in_body or offered}.values())


def _in_passage(passage: Passage) -> Iterator[Account]:
    for match in _START.finditer(passage.text):
        characters = match[1].replace(" ", "")
        # Capitals may follow, such as "BIC": only one length fits the country.
        for length in range(_SHORTEST, len(characters) + 1):
            with suppress(SchwiftyException):
                try:
                    yield Account(str(IBAN(characters[:length])), passage, True)
                except InvalidChecksumDigits:
                    if "iban" in passage.words:
                        yield Account(characters[:length], passage, False)
                break
