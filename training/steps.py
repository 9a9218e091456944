"""Fit and score the models that find a legal step.

python -m training.steps WRITER...
"""

import sys
from collections import Counter
from collections.abc import Sequence
from datetime import date

from app.reading.model import Decision, Step
from app.reading.reader import read
from app.reading.readers.trained import steps, wording
from app.reading.readers.trained.steps import LOOKALIKES, URGENT
from app.reading.text import passages
from training import opening, samples, writers
from training.learners import Measured, Text
from training.lessons import STOP_WEIGHT, Lesson

_WRITTEN_ON = date(2026, 12, 22)  # The day that the writers of single sentences were given.
_EVERY = 4  # Of so many ordinary sentences, one teaches what a lookalike is not.


def single_sentences() -> list[Text]:
    rows = []
    for folder in ("steps", "sentences"):
        for sort, text in samples.sentences(folder):
            is_of_a_sort = sort in tuple(Step)
            wanted = {URGENT: is_of_a_sort or sort == "legal_step"} | {one: one == sort for one in LOOKALIKES}
            wanted |= {one: one == sort for one in Step} if is_of_a_sort else {}
            rows.append(Text(steps.features(passages.of_text(text), _WRITTEN_ON), wanted))
    return rows


def sentences(lesson: Lesson) -> list[Text]:
    """Of an urgent mail only one sentence is known to be. Of any other, none is."""
    sort, case = lesson.sample.step, lesson.case
    if sort:
        shown = lesson.stop()
        wanted = {URGENT: True} | {one: one is sort for one in Step}
        return [Text(steps.features(shown, case.written), wanted)] * STOP_WEIGHT if shown else []
    plain = {} if lesson.writer in (*writers.STEPS, "urgent") else dict.fromkeys(LOOKALIKES, False)
    return [
        Text(steps.features(one, case.written), {URGENT: False} | ({} if at % _EVERY else plain))
        for at, one in enumerate(case.passages)
    ]


def text(lesson: Lesson) -> list[Text]:
    wanted = {URGENT: bool(lesson.sample.step), "noise": lesson.sample.label.decision is Decision.IGNORE}
    return [Text(wording.of_text(lesson.case.passages), wanted)]


def verdict(lesson: Lesson, models: steps.StepWording) -> Measured:
    measures = steps.measures(lesson.case, steps.score(lesson.case, models), models)
    return Measured(measures, {URGENT: bool(lesson.sample.step)})


def report(chosen: Sequence[str]) -> None:
    counts: Counter[str] = Counter()
    for _, sample, mail, candidates in opening.of_writers(chosen):
        reading = read(mail, candidates)
        urgent = reading.urgent
        counts[f"{'urgent' if sample.step else 'not urgent'}, {'marked' if urgent else 'not marked'}"] += 1
        if sample.step and urgent:
            counts[f"sort {'right' if urgent.sort is sample.step else 'wrong'}"] += 1
            counts[f"due {_outcome(urgent.due, sample.due)}"] += 1
        if sample.dated:
            counts[f"dated {_outcome(reading.dated, sample.dated)}"] += 1
    for name, count in sorted(counts.items()):
        print(f"{name}: {count}")


def _outcome(got: date | None, wanted: date | None) -> str:
    return "right" if got == wanted else "wrong" if got else "missed"


if __name__ == "__main__":
    report(sys.argv[1:]) if sys.argv[1:] else sys.exit(__doc__)
