"""Score the shipped weights on the test writers' mail. It shows figures, and no miss.

python -m training.report
"""

from collections.abc import Sequence
from itertools import pairwise

from app.cli import scoring
from app.cli.evaluate import print_curve
from app.cli.scoring import Label, Outcome, Score
from app.intervals import wilson
from app.reading.model import Decision, Reading
from app.reading.reader import read
from app.settings import BOOKING_CONFIDENCE
from training import opening, writers

_BANDS = (0, 0.25, 0.5, 0.75, 0.9, 0.97, 1.01)


def show(labels: Sequence[Label], readings: Sequence[Reading]) -> Score:
    score = scoring.score(labels, readings, least=0)
    count = score.outcomes
    print_curve(score)
    print(f"\n{score.mails} mails, at a threshold of {BOOKING_CONFIDENCE}, with 95% intervals:")
    shares = {
        "wrong, of bookings": (
            count[Outcome.WRONG_BOOKING],
            count[Outcome.WRONG_BOOKING] + count[Outcome.BOOKED],
        ),
        "booked, of bookable": (count[Outcome.BOOKED], score.bookable),
        "best proposal right": (score.proposals_right, score.bookable),
        "replies lost": (
            count[Outcome.LOST_REPLY],
            sum(one.decision is not Decision.IGNORE for one in labels),
        ),
        "noise to a person": (
            count[Outcome.NOISE_IN_REVIEW],
            sum(one.decision is Decision.IGNORE for one in labels),
        ),
        "parts right": (score.details["right"], sum(score.details.values())),
        "parts wrong": (score.details["wrong"], sum(score.details.values())),
    }
    for name, (part, whole) in shares.items():
        low, high = wilson(part, whole)
        print(f"  {name:20} {part:4} of {whole:4} {part / whole:6.1%}  ({low:.1%} to {high:.1%})")
    _show_calibration(labels, readings)
    return score


def _show_calibration(labels: Sequence[Label], readings: Sequence[Reading]) -> None:
    print("Proposals that pass the checks, by confidence:")
    proposed = [
        (one.confidence, label.decision is Decision.BOOK and label.books_as(scoring.Answer(**vars(one))))
        for label, one in zip(labels, readings, strict=True)
        if one.passes_checks
    ]
    for low, high in pairwise(_BANDS):
        if band := [one for one in proposed if low <= one[0] < high]:
            claimed, right = (sum(column) / len(band) for column in zip(*band, strict=True))
            print(f"  {len(band):4} claim {claimed:5.1%}, and {right:6.1%} are right")


def main() -> None:
    opened = opening.of_writers(writers.TEST)
    show([one.sample.label for one in opened], [read(one.mail, one.candidates) for one in opened])


if __name__ == "__main__":
    main()
