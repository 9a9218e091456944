"""A legal step as a reading shows it, with the date or the period that the letter gives for it."""

import re
from collections.abc import Iterator, Sequence
from datetime import date, timedelta

from app.reading.case import Case
from app.reading.model import Period, Urgent
from app.reading.proposal import FoundStep
from app.reading.text.passages import Passage
from app.reading.text.tokens import DATE, tokenise

_FURTHEST, _LATELY = timedelta(days=366), timedelta(days=90)
_DAYS_IN, _IN_THE_POST = {"days": 1, "weeks": 7, "months": 31}, timedelta(days=7)
_INTEREST = frozenset(("zinsen", "verzugszinsen", "interest"))
_SERVED = ("zugestellt", "served")
_NEAR = 4  # In sentences.
_NO_YEAR = 1901  # Stands in for one that is left out.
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
# Over the words before a date. One that has passed must be plainly a deadline.
_SETS_A_DAY = re.compile(
    r"\b(?:bis|spaetestens|am|zum|beim|auf|fuer|ablauf|by|before|until|than|on|for|after|date)\b"
)
_SETS_A_DEADLINE = re.compile(
    r"(?:\b(?:bis|spaetestens|auf den|fuer den|endet|by|before|until|than|will|wird)|termin|frist)\b"
    r"(?!.*den am$)[^,;]*$"
)
_WITHOUT_A_YEAR = re.compile(
    r"\b[0-3]?\d\.[01]?\d\.(?!\s?\d)"
    r"|\b[0-3]?\d(?:st|nd|rd|th|\.)? (?:of )?[JFMASOND][a-zä]{2,8}\b(?!\.?,? \d{4})"
)


def written_out(step: FoundStep, case: Case) -> Urgent:
    at = next((n for n, one in enumerate(case.passages) if one is step.sentence), 0)
    nearest = [one for _, one in sorted(enumerate(case.passages), key=lambda one: _distance(at, one[0]))]
    period = next(_periods(nearest), None)
    due = step.due or _due(nearest, case.written, period)
    quote = step.sentence.evidence("urgent").quote
    return Urgent(sort=step.sort, due=due, quote=quote, period=period[1] if period and not due else None)


def _distance(start: int, other: int) -> int:
    """A letter says what has happened, and then by when to act."""
    return other - start if other >= start else 2 * (start - other)


def sets_a_period(passage: Passage) -> bool:
    return any(_periods([passage]))


def _periods(passages: Sequence[Passage]) -> Iterator[tuple[int, Period]]:
    for at, passage in enumerate(passages):
        if found := _PERIOD.search(" ".join(passage.words)):
            count = _COUNTS.get(found["count"]) or int(found["count"])
            yield at, Period.model_validate({"count": count, "unit": found.lastgroup})


def _due(passages: Sequence[Passage], written: date | None, period: tuple[int, Period] | None) -> date | None:
    """The nearest day that was still to come, or else one just past."""
    near = passages[: 2 * period[0] + 5] if period else passages
    days = [
        (at, day, before)
        for at, one in enumerate(near)
        for day, before in _days(one, written)
        if not (period and _runs_out_first(*period, at, day, written))
        and (at == 0 or _INTEREST.isdisjoint(one.words))
    ]
    if not written:
        plain = ((at, day) for at, day, before in days if at == 0 or _SETS_A_DEADLINE.search(before))
        return min(plain, default=(0, None))[1]
    to_come = [
        (at, day)
        for at, day, before in days
        if written < day < written + _FURTHEST and (at == 0 or _SETS_A_DAY.search(before))
    ]
    in_near_prose = (one for one in days if one[0] < _NEAR and not near[one[0]].is_row)
    past = [
        (at, day)
        for at, day, before in in_near_prose
        if written - _LATELY < day <= written and _SETS_A_DEADLINE.search(before)
    ]
    return min(to_come or past, default=(0, None))[1]


def _runs_out_first(period_at: int, period: Period, at: int, day: date, written: date | None) -> bool:
    """A summons gives two weeks to answer, and a day for the hearing that is months away."""
    length = timedelta(days=period.count * _DAYS_IN[period.unit]) + _IN_THE_POST
    return at != period_at < at + _NEAR and (written is None or day > written + length)


def _days(passage: Passage, written: date | None) -> Iterator[tuple[date, str]]:
    """Each with the words before it. One without a year is taken to lie near the letter's own."""
    if DATE not in passage.words:
        return
    text = _WITHOUT_A_YEAR.sub(_with_no_year, passage.text) if written else passage.text
    tokens = tokenise(text) if text != passage.text else passage.tokens
    for position, (_, _, day) in enumerate(tokens):
        if day and written and day.year == _NO_YEAR:
            own = (day.replace(year=written.year + step) for step in (-1, 0, 1))
            day = next((one for one in own if abs(one - written) < _LATELY), None)
        words = [token.word for token in tokens[max(position - 6, 0) : position]]
        beside = {*words[-2:], *(token.word for token in tokens[position + 1 : position + 2])}
        if day and beside.isdisjoint(_SERVED):
            yield day, " ".join(words)


def _with_no_year(found: re.Match[str]) -> str:
    return f"{found[0]}{'' if found[0].endswith('.') else ' '}{_NO_YEAR}"
