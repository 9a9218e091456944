"""The numbers by which a sender files a case, as opposed to those that stand on all of its letters."""

import re
from collections.abc import Iterator, Sequence

from app.reading.matching import keys
from app.reading.text.letter import SUBJECT
from app.reading.text.passages import Passage
from app.reading.text.tokens import AMOUNT, DATE, tokenise
from app.reading.vocabulary.phrases import find
from app.reading.vocabulary.senses import Grammar

MOST = 4
_NUMBER = re.compile(r"(?<![\w/.,+-])(?:[A-Z]{1,4} )?[A-Za-z0-9][\w/.-]*\d[\w/-]*(?: \d{2,}\b(?![.,]\d))*")
_LEAST_DIGITS, _LONGEST, _LABEL_CHARACTERS = 4, 40, 40


def find_in(passages: Sequence[Passage]) -> list[str]:
    """Those that are labelled as references. If there are none, those in the subject."""
    own = [passage for passage in passages if Grammar.BANK_DETAILS not in passage.senses]
    labelled = [
        number[0]
        for passage in own
        if Grammar.REFERENCE in passage.senses
        for number in _numbers(passage.text)
        if _is_labelled(passage.text[: number.start()])
    ]
    found = labelled or [number[0] for one in own if one.document == SUBJECT for number in _numbers(one.text)]
    return list({keys.compact(written): written for written in found}.values())[:MOST]


def shape(reference: str) -> str:
    return re.sub(r"\d", "9", reference)


def _numbers(text: str) -> Iterator[re.Match[str]]:
    for number in _NUMBER.finditer(text):
        is_long_enough = sum(map(str.isdigit, number[0])) >= _LEAST_DIGITS and 4 < len(number[0]) <= _LONGEST
        if is_long_enough and {AMOUNT, DATE}.isdisjoint(token.word for token in tokenise(number[0])):
            yield number


def _is_labelled(before: str) -> bool:
    words = [token.word for token in tokenise(before[-_LABEL_CHARACTERS:])]
    return any(hit.sense is Grammar.REFERENCE and len(words) - hit.end <= 1 for hit in find(words))
