"""Find the sentence that shows a legal step, and tell it from a stock threat or an old title."""

import math
import re
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from app.reading.case import Case
from app.reading.model import Step
from app.reading.proposal import FoundStep
from app.reading.readers.rules.steps import named_in
from app.reading.readers.trained import wording
from app.reading.readers.trained.models import Linear, Measures, Scores, chance
from app.reading.text.passages import Passage

URGENT = "urgent"  # The output for a step of any sort.
LOOKALIKES = ("threat", "old_title", "called_off")
ENOUGH = -2.3  # As log-odds: one chance in eleven, since a miss is far worse than a false alarm.
_NEVER, _OLD_PAGE_DAYS = -9.0, 90
_YEAR = re.compile(r"\b20\d\d\b")
_AGES = ((0, "to come"), (60, "recent"), (300, "months ago"))  # Each below so many days.


class StepWording(NamedTuple):
    sentences: Linear  # `URGENT`, each sort, and the `LOOKALIKES`.
    texts: Linear  # `URGENT`, and "noise", which is full of dates that are no deadlines.


def find(case: Case, models: StepWording, slopes: Measures) -> FoundStep | None:
    scored = score(case, models)
    best = sorted(scored, key=lambda one: -scored[one][URGENT])[:5]
    if scored[best[0]][URGENT] < ENOUGH:  # Whatever the whole text is like, there is nothing to quote.
        return None
    if sum(slopes[name] * value for name, value in measures(case, scored, models).items()) < ENOUGH:
        return None
    sort = max(
        Step, key=lambda sort: sum(chance(scored[one][URGENT]) * chance(scored[one][sort]) for one in best)
    )
    return FoundStep(sort, best[0])


def score(case: Case, models: StepWording) -> dict[Passage, Scores]:
    """What an old page says is over, as it is only enclosed in a newer letter."""
    scored = {one: models.sentences(features(one, case.written)) for one in case.passages}
    for passage in (one for one in case.passages if scored[one][URGENT] > _NEVER / 2):
        day = case.date_of(passage)
        if day and case.written and (case.written - day).days > _OLD_PAGE_DAYS:
            scored[passage][URGENT] = _NEVER
    return scored


def measures(case: Case, scored: dict[Passage, Scores], models: StepWording) -> Measures:
    """An instrument has many such sentences, and the one that calls a step off often stands apart."""
    distinct = {one[URGENT] for one in scored.values()}  # A footer on every page counts once.
    first, _, third, *_ = [*sorted(distinct, reverse=True), _NEVER, _NEVER]
    text = models.texts(wording.of_text(case.passages))
    return {
        "always": 1,
        "first": first,
        "third": third,
        "length": math.log(len(scored)),
        "names one": any(next(named_in(one), None) for one in scored),
        "has an amount": any(amount.currency for amount in case.letter.amounts),
        "text": text[URGENT],
        "noise": chance(text["noise"]),
        **{name: max(one[name] for one in scored.values()) for name in LOOKALIKES},
    }


def features(passage: Passage, written: date | None) -> set[str]:
    names = {f"names:{sort}" for sort in named_in(passage)}
    ages = {f"is:{age}" for age in _ages(passage, written)} if written else set()
    both = {f"names and {age}" for age in ages or ["is:undated"] if names}
    return wording.of_sentence(passage) | names | ages | both


def _ages(passage: Passage, written: date) -> Iterator[str]:
    for days in ((written - token.day).days for token in passage.tokens if token.day):
        yield next((age for limit, age in _AGES if days < limit), "old")
    if any(int(year) < written.year - 1 for year in _YEAR.findall(passage.text)):
        yield "old"
