"""Text as a row of words, in which each amount is "#" and each date "@", with their values alongside.

A number is an amount only with a currency or two decimals, so references and phone numbers never are.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from app.reading.text import raised_digits
from app.reading.text.currencies import CODES, CURRENCY
from app.reading.text.words import fold
from app.reading.vocabulary.phrases import months

AMOUNT, DATE, NUMBER = "#", "@", "9"

# A space may as well part two numbers, so it marks thousands only where the amount plainly ends after it.
_SPACED = rf"(?: \d{{3}}){{1,2}}(?=[.,]\d\d| ?{CURRENCY}|(?(before)(?:[.,;)]|$)|(?!)))"
_WHOLE = rf"[1-9]\d{{0,2}}(?:(?:[.,']\d{{3}}){{1,3}}|{_SPACED})|[1-9]\d{{0,8}}|0"
_UNITS = r"%|prozent|percent|per cent|uhr\b|(?:a\.m|pm|p\.m)\b|kwh|m[23]\b|qm\b|ct\b"
_MULTIPLES = r"(?:k|m|bn)\b| ?(?:tsd|tausend|thousand|mio|million|mrd|milliarde|billion)"
_NOT_MONEY = rf"(?![.,/:']?\d|-\d\d?[.:]\d\d| ?(?:{_UNITS})|{_MULTIPLES})(?(cents)|(?! \d{{3}}\b))"
_MONEY = rf"""
    (?P<minus>(?<![\w.,])-(?=\S)|\./\.\ ?)?
    (?:(?P<before>{CURRENCY})\ ?(?P<inner_minus>-)?|(?<![\w.,/'])(?<!\w-))
    (?P<whole>{_WHOLE.replace(" ", "[ ]")})
    (?:[.,](?P<cents>\d\d|--?|(?(before)\d|\d(?=\ ?{CURRENCY}))))?
    {_NOT_MONEY.replace(" ", "[ ]")}
    (?P<trailing_minus>-(?!\w))?
    (?(before)|(?:\ ?(?P<after>{CURRENCY})|(?(cents)(?![a-z])|(?!))))
    (?P<credit>\ ?cr\b|\ (?:h|haben)$)?
"""
_CONTRACTIONS = {
    "can't": "cannot",
    "won't": "will not",
    "n't": " not",
    "'ve": " have",
    "'ll": " will",
    "'re": " are",
    "i'm": "i am",
    "'d ": " would ",
}
_SAME_LENGTH = str.maketrans("’–—−\N{NO-BREAK SPACE}", "'--- ")
_DIGIT = re.compile(r"\d")
_STRUCK = re.compile(".[\u0335\u0336]")  # Plain text strikes out a character by a combining line.
_LINE_WITH_A_DIGIT = re.compile(r"^[^\d\n]*+\d.*", re.M)
_LINK, _WORD = r"(?:https?://|www\.)\S+", r"[^\W\d_]+(?:'s\b)?|\d+(?:[.,]\d+)*|[,;:()?%+]"
_WITHOUT_DIGITS = re.compile(f"{_LINK}|({_WORD})")
_CONTRACTION = re.compile("|".join(_CONTRACTIONS))


class Quantity(NamedTuple):
    value: Decimal  # Never negative.
    currency: str | None
    negative: bool


class Token(NamedTuple):
    word: str
    amount: Quantity | None = None
    day: date | None = None


def tokenise(text: str, month_first: bool = False) -> list[Token]:
    level, _ = raised_digits.levelled(text if text.isascii() else _STRUCK.sub("", text))
    spelt_out = _CONTRACTION.sub(lambda short: _CONTRACTIONS[short[0]], fold(level))
    tokens = list(_tokens(spelt_out, month_first))
    # In accounts, brackets around a whole value make it negative. In prose they mean nothing.
    is_bracketed = [token.word for token in tokens[-4:]] in (["(", AMOUNT, ")"], [":", "(", AMOUNT, ")"])
    if is_bracketed and (amount := tokens[-2].amount):
        tokens[-2] = Token(AMOUNT, amount._replace(negative=True))
    return tokens


def amounts_in(text: str) -> Iterator[tuple[range, Quantity]]:
    """Each with its place in the text."""
    level, places = raised_digits.levelled(text)
    lowered = level.lower().translate(_SAME_LENGTH)
    for line in _LINE_WITH_A_DIGIT.finditer(lowered) if len(lowered) == len(level) else ():
        for match in _pattern().finditer(lowered, line.start()):
            if match.start() >= line.end():
                break
            if match["whole"]:
                yield range(places[match.start()], places[match.end() - 1] + 1), _amount(match)


def _tokens(text: str, month_first: bool) -> Iterator[Token]:
    if not _DIGIT.search(text):  # Most sentences, and five times as quick.
        yield from (Token(word) for word in _WITHOUT_DIGITS.findall(text) if word)
        return
    for match in _pattern().finditer(text):
        if match["number"]:
            yield Token(NUMBER, amount=Quantity(Decimal(match["number"] + ".00"), None, False))
        elif match["word"]:
            yield Token(match["word"])
        elif match["date"]:
            yield Token(DATE, day=_day(match["date"], month_first))
        elif match["whole"]:
            yield Token(AMOUNT, amount=_amount(match))


def _amount(match: re.Match[str]) -> Quantity:
    cents = (match["cents"] or "").strip("-").ljust(2, "0")
    value = Decimal(re.sub(r"\D", "", match["whole"]) + "." + cents)
    negative = any(match.group("minus", "inner_minus", "trailing_minus", "credit"))
    return Quantity(value, CODES.get(match["before"] or match["after"]), negative)


def _day(text: str, month_first: bool) -> date | None:
    numbers = [int(number) for number in re.findall(r"\d+", text)]
    named = [months()[word] for word in re.findall("[a-z]+", text) if word in months()]
    if len(numbers) + len(named) != 3:
        return None
    if named:
        (day, year), month = numbers, named[0]
    elif numbers[0] > 31:
        year, month, day = numbers
    else:
        day, month, year = numbers
        if month > 12 or (month_first and "/" in text and day <= 12):
            day, month = month, day
    with suppress(ValueError):
        return date(year if year > 99 else 2000 + year, month, day)
    return None


@cache
def _pattern() -> re.Pattern[str]:
    month = rf"(?:{'|'.join(sorted(months(), key=len, reverse=True))})\b\.?"
    day, year = r"[0-3]?\d(?:st|nd|rd|th)?", r"(?:19|20)\d\d"
    dates = (
        rf"[0-3]?\d[./][0-3]?\d[./](?:{year}|\d\d)",
        rf"[0-3]?\d\. [01]?\d\. {year}",
        rf"{year}-[01]\d-[0-3]\d",
        rf"{day}[. -]+(?:of )?{month}(?:[, -]+{year})?",
        rf"{month} {day},? {year}",
    )
    # "12.06." is a date, unless its last full stop could as well end a sentence about 12.06.
    short = r"[0-3]?\d\.(?:0[1-9]|1[0-2])\."
    day_and_month = (
        rf"(?:^|(?<=[a-z] )){short}(?= [a-z\d(]|[,)])|(?:^|(?<=\bam )|(?<=vom |zum |bis |eit )){short}(?!\d)"
    )
    return re.compile(
        rf"{_LINK}|(?P<date>\b(?:{'|'.join(dates)})(?![.,]?\d)|{day_and_month})|(?x:{_MONEY})"
        r"|(?P<number>(?<![\w/-])[1-9]\d{2,4}(?![\w/-]|[., ]\d))"
        rf"|(?P<word>{_WORD})"
    )
