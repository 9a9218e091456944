"""A legal step as a reading shows it, with the date or the period that the letter gives for it."""

import re
from collections.abc import Iterator, Sequence
from datetime import date, timedelta

from app.reading.case import Case
from app.reading.model import Period, Urgent
from app.reading.proposal import FoundStep
from app.reading.text.passages import Passage
from app.reading.text.tokens import DATE

_FURTHEST = timedelta(days=366)
_COUNTS = {
    **dict.fromkeys(("ein", "eine", "einer", "eines", "einem", "one", "a"), 1),
    "zwei": 2,
    "drei": 3,
    "vier": 4,
    "fuenf": 5,
    "sechs": 6,
    "sieben": 7,
    "acht": 8,
    "zehn": 10,
    "two": 2,
    "three": 3,
    "four": 4,
    "five": 5,
    "six": 6,
    "seven": 7,
    "ten": 10,
    "vierzehn": 14,
    "fourteen": 14,
    "dreissig": 30,
    "thirty": 30,
}
_PERIOD = re.compile(
    r"\b(?:innerhalb|binnen|frist|within|have|has|allow\w*)\b(?: \w+){0,3}? "
    rf"(?P<count>[1-9]\d?|{'|'.join(_COUNTS)}) (?:clear |calendar |working )?"
    r"(?:(?P<days>(?:werk|kalender)?tag|day)|(?P<weeks>woche|week)|(?P<months>monat|month))"
)
# Over the words before a date.
_SETS_A_DAY = re.compile(
    r"\b(?:bis|spaetestens|am|ab|zum|auf|\w*termin|\w*frist|by|before|until|on|for|after|date|deadline)\b"
)


def written_out(step: FoundStep, case: Case) -> Urgent:
    at = next((n for n, one in enumerate(case.passages) if one is step.sentence), 0)
    nearest = [one for _, one in sorted(enumerate(case.passages), key=lambda one: _distance(at, one[0]))]
    period = next(_periods(nearest), None)
    due = step.due or _due(nearest, case.written, period_at=period and period[0])
    quote = step.sentence.evidence("urgent").quote
    return Urgent(sort=step.sort, due=due, quote=quote, period=period[1] if period and not due else None)


def _distance(start: int, other: int) -> int:
    """A letter says what has happened, and then by when to act."""
    return other - start if other >= start else 2 * (start - other)


def _periods(passages: Sequence[Passage]) -> Iterator[tuple[int, Period]]:
    for at, passage in enumerate(passages):
        if found := _PERIOD.search(" ".join(passage.words)):
            count = _COUNTS.get(found["count"]) or int(found["count"])
            yield at, Period.model_validate({"count": count, "unit": found.lastgroup})


def _due(passages: Sequence[Passage], written: date | None, period_at: int | None) -> date | None:
    """The nearest day that was still to come, unless a period stands much nearer."""
    for at, passage in enumerate(passages):
        if period_at is not None and at > 2 * period_at + 4:
            break
        days = [
            token.day
            for position, token in enumerate(passage.tokens)
            if token.word == DATE
            and token.day
            and (written is None or written < token.day < written + _FURTHEST)
            and _SETS_A_DAY.search(before := " ".join(passage.words[max(position - 6, 0) : position]))
            and "zugestellt" not in before
        ]
        if days:
            return min(days)
    return None
