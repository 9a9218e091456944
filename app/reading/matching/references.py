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
_IBAN = re.compile(r"[a-z]{2}\d\d[a-z]{0,4}\d{12}")
_OF_THE_SENDER = re.compile(
    r"\b(?:bank\w*|steuer\w*|finanzamt|u(?:st|id)|vat|tax|hmrc|regist\w*"
    r"|company|charity|firm|ico|sra|tel\w*|mobil\w*)"
    r"(?:\W+(?:account|konto|ref|reference|referenz|no|nr|number|id))*\W*$",
    re.I,
)
_ACCOUNT = re.compile(r"\b(?:konto\w*|account)\W*(?:no|nr|number)?\W*$", re.I)
_PAYING = re.compile(
    r"\b(?:bank|sparkasse|volksbank|\d\d-\d\d-\d\d|pay|transfer|überweis\w+|zahlungen)\b", re.I
)
_LEAST_DIGITS, _LONGEST, _LABEL_CHARACTERS = 4, 40, 40


def find_in(passages: Sequence[Passage]) -> list[str]:
    """Those that are labelled as references. If there are none, those in the subject."""
    cases, accounts, in_subject = [], [], []
    for at, passage in enumerate(passages):
        may_have_one = Grammar.REFERENCE in passage.senses or passage.document == SUBJECT
        if not may_have_one or Grammar.BANK_DETAILS in passage.senses:
            continue
        for number in _numbers(passage.text):
            before = passage.text[: number.start()][-_LABEL_CHARACTERS:]
            if _IBAN.match(keys.compact(passage.text[number.start() :])) or _OF_THE_SENDER.search(before):
                continue
            if not _is_labelled(before):
                in_subject += [number[0]] if passage.document == SUBJECT else []
            elif not _ACCOUNT.search(before):
                cases.append(number[0])
            elif not any(map(_is_about_paying, passages[max(at - 1, 0) : at + 2])):
                accounts.append(number[0])
    # Beside a case's own number, an "account" is as likely the one to pay into.
    found = cases or accounts or in_subject
    return list({keys.compact(written): written for written in found}.values())[:MOST]


def _is_about_paying(passage: Passage) -> bool:
    return Grammar.BANK_DETAILS in passage.senses or bool(_PAYING.search(passage.text))


def shape(reference: str) -> str:
    return re.sub(r"\d", "9", reference)


def _numbers(text: str) -> Iterator[re.Match[str]]:
    for number in _NUMBER.finditer(text):
        is_long_enough = sum(map(str.isdigit, number[0])) >= _LEAST_DIGITS and 4 < len(number[0]) <= _LONGEST
        if is_long_enough and {AMOUNT, DATE}.isdisjoint(token.word for token in tokenise(number[0])):
            yield number


def _is_labelled(before: str) -> bool:
    words = [token.word for token in tokenise(before)]
    return any(hit.sense is Grammar.REFERENCE and len(words) - hit.end <= 1 for hit in find(words))
