"""Fit the three stages in turn. Each learns from what the one before makes of writers that are new to it."""

import multiprocessing
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from app.reading.decide import decide
from app.reading.model import Reading
from app.reading.readers.trained.drafting import Choosers, draft
from app.reading.readers.trained.models import Measures
from app.reading.readers.trained.reader import judged
from app.reading.readers.trained.scored import Scored, WordModels
from app.reading.readers.trained.steps import StepWording, find
from app.reading.readers.trained.weights import Weights
from app.settings import BOOKING_CONFIDENCE
from training import learners, lessons, samples, steps
from training.lessons import Lesson
from training.writers import STEPS, TUNING

Model = TypeVar("Model")
FOLDS = 5
ALL = FOLDS  # The position of the model that leaves no writer out.


def _by_fold(
    folds: Sequence[int], learn: Callable[..., Model], *tables: Sequence[Sequence[object]]
) -> list[Model]:
    """A model without each fold, and then one with all. A table has the rows of each lesson."""

    def without(fold: int) -> Model:
        kept = [own != fold for own in folds]
        with threadpool_limits(1):
            return learn(*([row for rows in compress(table, kept) for row in rows] for table in tables))

    # Forked processes have the rows already, which would take longer to send than to fit.
    with multiprocessing.get_context("fork").Pool(initializer=_tasks.append, initargs=[without]) as pool:
        return pool.map(_run, range(FOLDS + 1), chunksize=1)


_tasks: list[Callable[[int], Any]] = []


def _run(fold: int) -> Any:
    return _tasks[0](fold)


def _folds(taught: Sequence[Lesson]) -> list[int]:
    writers = list(dict.fromkeys(lesson.writer for lesson in taught))
    return [writers.index(lesson.writer) % FOLDS for lesson in taught]


def fit_steps(taught: Sequence[Lesson]) -> tuple[list[StepWording], Measures]:
    """The wording by fold, and the line that weighs what it finds."""
    folds, single = _folds(taught), steps.single_sentences()
    words = _by_fold(
        folds,
        lambda sentences, texts: StepWording(
            learners.linear(sentences + single, strength=0.15, most_features=40_000),
            learners.linear(texts, strength=0.1, most_features=10_000),
        ),
        *zip(*((steps.sentences(one), steps.text(one)) for one in taught), strict=True),
    )
    return words, learners.line(
        [steps.verdict(one, words[fold]) for one, fold in zip(taught, folds, strict=True)]
    )


def fit(every: Sequence[Lesson], say: Callable[[str], None]) -> tuple[Weights, list[Reading]]:
    """The weights, and each mail's reading by models that were fitted without its writer.

    The writers for legal steps alone come last, and get none.
    """
    say("Fitting the legal steps")
    step_words, urgency = fit_steps(every)
    taught = [lesson for lesson in every if lesson.writer not in STEPS]
    folds = _folds(taught)
    single = [lessons.of_sentence(*one) for one in samples.sentences()]

    say("Fitting the wording")
    words = _by_fold(
        folds,
        lambda sentences, texts, amounts: WordModels(
            learners.linear(sentences + single, strength=0.4, most_features=70_000),
            learners.linear(texts, strength=0.3, most_features=15_000),
            learners.linear(amounts, strength=0.4, most_features=15_000),
        ),
        *zip(*((one.sentences(), one.texts(), one.amounts()) for one in taught), strict=True),
    )
    scored = [Scored(one.case, one.findings, words[fold]) for one, fold in zip(taught, folds, strict=True)]

    say("Fitting the choice of kind and total")
    choosers = _by_fold(
        folds,
        lambda kinds, totals: Choosers(
            learners.softmax(kinds, strength=0.15),
            learners.boosted(kinds, trees=60, rate=0.15, has_rare_outputs=True),
            learners.boosted(totals, trees=80, rate=0.11)["total"],
        ),
        *zip(
            *((one.kinds(own), one.totals(own)) for one, own in zip(taught, scored, strict=True)), strict=True
        ),
    )
    drafts = [draft(own, choosers[fold]) for own, fold in zip(scored, folds, strict=True)]

    say("Fitting the confidence")
    rows = [one.confidence(drafted) for one, drafted in zip(taught, drafts, strict=True)]
    judges = _by_fold(
        folds,
        lambda chosen: [
            learners.forest(chosen, trees=100),
            learners.boosted(chosen, trees=200, rate=0.04)["book"],
        ],
        rows,
    )
    is_usual = [lesson.writer in TUNING for lesson in taught]
    unseen = [
        (row, judges[fold]) for own, fold in compress(zip(rows, folds, strict=True), is_usual) for row in own
    ]
    opinions = [[judge(row.measures) for judge in own] for row, own in unseen]
    lines = learners.calibration(opinions, [row.wanted["book"] for row, _ in unseen])
    confidence = [
        [learners.calibrated(one, *line) for one, line in zip(own, lines, strict=True)] for own in judges
    ]

    readings = [
        decide(
            own.case,
            [
                replace(
                    judged(own, drafted, confidence[fold]), step=find(own.case, step_words[fold], urgency)
                ),
                own.findings.proposal,
            ],
            BOOKING_CONFIDENCE,
        )
        for own, drafted, fold in zip(scored, drafts, folds, strict=True)
    ]
    return Weights(words[ALL], choosers[ALL], confidence[ALL], step_words[ALL], urgency), readings
