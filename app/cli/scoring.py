"""Hold readings against an office's own labels."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from decimal import Decimal
from enum import StrEnum
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ValidationError, model_validator

from app.errors import BadInput, explain
from app.llm.model import Used
from app.reading.model import SETTLEMENTS, Claim, Decision, Kind, Reading, SecondOutcome

_DETAILS = ("principal", "interest", "costs", "iban")
_THRESHOLDS = (0.5, 0.7, 0.8, 0.9, 0.92, 0.94, 0.96, 0.98, 0.99)


class Outcome(StrEnum):
    BOOKED = "booked"
    REVIEWED = "reviewed"
    IGNORED = "ignored"
    HELD_BACK = "held_back"
    NOISE_IN_REVIEW = "noise_in_review"
    WRONG_BOOKING = "wrong_booking"
    LOST_REPLY = "lost_reply"


_AS_LABELLED = (Outcome.BOOKED, Outcome.REVIEWED, Outcome.IGNORED)


class Answer(BaseModel):
    kind: Kind
    decision: Decision
    claims: list[Claim] = []

    def entries(self) -> set[tuple[str | None, Kind | None, Decimal | None, str | None]]:
        """What the ledger would get. A settlement books no total, and nothing owed has no currency."""
        return {
            (one.inquiry_id, kind, None, None)
            if (kind := one.kind or self.kind) in SETTLEMENTS
            else (one.inquiry_id, None, one.total, one.currency if one.total else None)
            for one in self.claims
        }

    def books_as(self, other: "Answer") -> bool:
        """Where the claims differ in kind, any of theirs may stand for the mail's."""
        kinds = {self.kind, *(claim.kind for claim in self.claims)}
        return other.kind in kinds and self.entries() == other.entries()


class Label(Answer):
    file: str
    why: str = ""

    @model_validator(mode="after")
    def _books_something(self) -> Self:
        if self.decision is Decision.BOOK and not (self.claims and all(c.inquiry_id for c in self.claims)):
            raise ValueError("a mail to book needs claims, each with its inquiry_id")
        return self


class Miss(BaseModel):
    file: str
    outcome: Outcome
    wanted: Answer
    got: Answer
    wrong_details: list[str]
    reasons: list[str]
    why: str


class Point(BaseModel):
    """What one value of `BOOKING_CONFIDENCE` would give."""

    threshold: float
    booked: int
    wrong: int


class Score(BaseModel):
    """`details` are the parts and IBANs of booked mail. The set passes if `failures` is empty."""

    mails: int
    bookable: int
    share: float
    kinds_right: int
    outcomes: dict[Outcome, int]
    details: dict[str, int]
    misses: list[Miss]
    failures: list[str]
    proposals_right: int = 0  # Of the bookable mail, whether booked or not.
    curve: list[Point] = []
    unanswered: int = 0  # The model was asked, and the mail was read without it.
    model: Used | None = None


def load_labels(path: Path, inquiry_ids: Collection[str]) -> list[Label]:
    try:
        lines = path.read_text("utf-8-sig").split("\n")
    except (OSError, UnicodeError):
        raise BadInput(f"Cannot read {path}. A set needs this file, in UTF-8, with a label a line.") from None
    labels: dict[str, Label] = {}
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            label = Label.model_validate_json(line)
        except ValidationError as error:
            fault = explain(error.errors()).removeprefix("body: ").replace(" line 1 column", " column")
            raise BadInput(f"{path}, line {number}: {fault}. Correct the label.") from None
        if label.file in labels:
            raise BadInput(f"{path}, line {number}: its file has a label already. Delete one.")
        if not os.path.isfile(path.parent / label.file):  # noqa: PTH113  (Path raises on too long a name)
            raise BadInput(f"{path}, line {number}: its file is not there. Give the path from {path.parent}.")
        if label.decision is Decision.BOOK and any(c.inquiry_id not in inquiry_ids for c in label.claims):
            raise BadInput(f"{path}, line {number}: an inquiry_id is not in the list. Correct it, or add it.")
        labels[label.file] = label
    if not labels:
        raise BadInput(f"{path} is empty. Write a label for each mail, one a line.")
    return list(labels.values())


def judge(wanted: Answer, got: Answer) -> Outcome:
    match wanted.decision, got.decision:
        case Decision.BOOK, Decision.BOOK if wanted.books_as(got):
            return Outcome.BOOKED
        case _, Decision.BOOK:
            return Outcome.WRONG_BOOKING
        case Decision.IGNORE, Decision.IGNORE:
            return Outcome.IGNORED
        case _, Decision.IGNORE:
            return Outcome.LOST_REPLY
        case Decision.BOOK, _:
            return Outcome.HELD_BACK
        case Decision.IGNORE, _:
            return Outcome.NOISE_IN_REVIEW
    return Outcome.REVIEWED


def _details(wanted: Answer, got: Answer) -> Iterator[tuple[str, str]]:
    """For each labelled part and IBAN: right, wrong or missing, and the two values in words."""
    booked = {claim.inquiry_id: claim for claim in got.claims}
    for claim in wanted.claims:
        for field in _DETAILS:
            if (right := getattr(claim, field)) is not None:
                read = getattr(booked[claim.inquiry_id], field)
                state = "right" if read == right else "missing" if read is None else "wrong"
                yield state, f"{field} of {claim.inquiry_id} is {right}, not {read}"


def score(labels: Sequence[Label], readings: Iterable[Reading], least: float) -> Score:
    outcomes, details = dict.fromkeys(Outcome, 0), {"right": 0, "wrong": 0, "missing": 0}
    misses, kinds_right, unanswered, proposals_right = [], 0, 0, 0
    bookable: list[tuple[float, bool]] = []
    for label, reading in zip(labels, readings, strict=True):
        got = Answer(kind=reading.kind, decision=reading.decision, claims=reading.claims)
        outcome = judge(label, got)
        outcomes[outcome] += 1
        kinds_right += label.kind is got.kind
        is_right = label.decision is Decision.BOOK and label.books_as(got)
        proposals_right += is_right
        bookable += [(reading.confidence, is_right)] if reading.passes_checks else []
        if second := reading.second_reading:
            unanswered += second.outcome is SecondOutcome.UNAVAILABLE
        checked = list(_details(label, got)) if outcome is Outcome.BOOKED else []
        for state, _ in checked:
            details[state] += 1
        wrong = [words for state, words in checked if state == "wrong"]
        if wrong or outcome not in _AS_LABELLED:
            why = {"wrong_details": wrong, "reasons": reading.reasons, "why": label.why}
            misses.append(Miss(file=label.file, outcome=outcome, wanted=label, got=got, **why))

    wanted = Counter(label.decision for label in labels)
    share = outcomes[Outcome.BOOKED] / max(wanted[Decision.BOOK], 1)
    faults = {
        "a booking is wrong": outcomes[Outcome.WRONG_BOOKING],
        "a reply is lost": outcomes[Outcome.LOST_REPLY],
        "a part or an IBAN is wrong": details["wrong"],
        f"less than {least * 100:g}% of the bookable mail is booked": share < least,
        "over a third of the noise goes to a person": 3 * outcomes[Outcome.NOISE_IN_REVIEW]
        > wanted[Decision.IGNORE],
    }
    return Score(
        mails=len(labels),
        bookable=wanted[Decision.BOOK],
        share=share,
        kinds_right=kinds_right,
        outcomes=outcomes,
        details=details,
        misses=misses,
        failures=[fault for fault, applies in faults.items() if applies],
        proposals_right=proposals_right,
        curve=[_point(threshold, bookable) for threshold in _THRESHOLDS],
        unanswered=unanswered,
    )


def _point(threshold: float, bookable: Sequence[tuple[float, bool]]) -> Point:
    booked = Counter(is_right for confidence, is_right in bookable if confidence >= threshold)
    return Point(threshold=threshold, booked=booked[True], wrong=booked[False])
