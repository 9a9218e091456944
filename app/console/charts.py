"""The geometry of a chart. Templates draw it as SVG, which needs neither script nor inline style."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, count

from app.replies.overview import Day
from app.replies.tables import Outcome

_STEPS = 4


@dataclass(frozen=True)
class Block:
    """`top` and `height` are percentages of the plot."""

    outcome: Outcome
    top: float
    height: float


@dataclass(frozen=True)
class StackedBars:
    ticks: list[int]  # from the top down to nought
    bars: list[tuple[Day, list[Block]]]


def stacked(days: Sequence[Day]) -> StackedBars:
    tallest = max(sum(day.replies.values()) for day in days)
    round_steps = (digit * 10**power for power in count() for digit in (1, 2, 3, 5))
    step = next(step for step in round_steps if step * _STEPS >= tallest)

    def blocks(day: Day) -> list[Block]:
        heights = [100 * day.replies[outcome] / (step * _STEPS) for outcome in Outcome]
        stack = zip(Outcome, accumulate(heights), heights, strict=True)
        return [Block(outcome, 100 - reach, height) for outcome, reach, height in stack if height]

    return StackedBars([step * n for n in range(_STEPS, -1, -1)], [(day, blocks(day)) for day in days])
