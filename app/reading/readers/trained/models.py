"""The sorts of model that the reader is made of. All give log-odds."""

import math
from array import array
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

Scores = dict[str, float]
Measures = dict[str, float]


def chance(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2


@dataclass(frozen=True)
class Linear:
    """Logistic regressions over features that a text has or lacks, such as words."""

    biases: Scores
    features: Sequence[str]
    weights: "array[int]"  # A row for each feature, with a byte for each output.
    step: float  # What a weight of 1 is worth.

    @cached_property
    def _starts(self) -> dict[str, int]:
        return {feature: row * len(self.biases) for row, feature in enumerate(self.features)}

    def __call__(self, features: Collection[str]) -> Scores:
        width, starts = len(self.biases), map(self._starts.get, features)
        rows = array(
            "b", b"".join([self.weights[start : start + width] for start in starts if start is not None])
        )
        sums = (sum(rows[output::width]) for output in range(width))
        return {
            name: bias + self.step * sum_
            for (name, bias), sum_ in zip(self.biases.items(), sums, strict=True)
        }


@dataclass(frozen=True)
class Softmax:
    """One logistic regression over measures, whose outputs exclude each other."""

    intercepts: Scores
    slopes: dict[str, list[float]]  # For each measure, by output.

    def __call__(self, measures: Measures) -> Scores:
        known = [
            [value * slope for slope in self.slopes[name]]
            for name, value in measures.items()
            if name in self.slopes
        ]
        sums = list(map(sum, zip(self.intercepts.values(), *known, strict=True)))
        odds = [math.exp(max(one - max(sums), -30)) for one in sums]
        return {
            name: math.log(own / max(sum(odds) - own, 1e-9))
            for name, own in zip(self.intercepts, odds, strict=True)
        }


@dataclass(frozen=True)
class Trees:
    """A sum of decision trees over measures. One that is not given is 0.

    The nodes lie side by side. A node's first child follows it, and is taken up to the node's limit.
    """

    measures: Sequence[str]
    roots: "array[int]"
    asks: "array[int]"  # For each node, the position of its measure.
    numbers: "array[float]"  # Its limit, or the value of a leaf.
    seconds: "array[int]"  # Its second child, or 0 for a leaf.

    def __call__(self, measures: Measures) -> float:
        given = [measures.get(name, 0) for name in self.measures]
        asks, numbers, seconds, total = self.asks, self.numbers, self.seconds, 0.0
        for node in self.roots:
            while second := seconds[node]:
                node = node + 1 if given[asks[node]] <= numbers[node] else second
            total += numbers[node]
        return total
