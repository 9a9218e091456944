"""Measurements, their medians, and the targets that they are held to."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from statistics import median, quantiles
from typing import Literal

Figures = dict[str, float]
"""One contender's measurements, by unit."""


@dataclass(frozen=True)
class Target:
    name: str
    value: float
    must_be: Literal["at least", "at most", "under"]
    bound: float

    @property
    def is_met(self) -> bool:
        if self.must_be == "at least":
            return self.value >= self.bound
        return self.value <= self.bound if self.must_be == "at most" else self.value < self.bound


class Rounds:
    """Every round's figures, by contender and unit."""

    def __init__(self, rounds: Iterable[Mapping[str, Figures]]) -> None:
        self.samples: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        for one in rounds:
            for contender, figures in one.items():
                for unit, value in figures.items():
                    self.samples[contender][unit].append(value)

    def median(self, contender: str, unit: str) -> float:
        return median(self.samples[contender][unit])

    def ratio(self, contender: str, other: str, unit: str) -> float:
        return self.median(contender, unit) / self.median(other, unit)


def interleaved(trials: Mapping[str, Callable[[], Figures]], runs: int) -> Rounds:
    """Each round tries every contender once, so that a noisy minute hits all alike."""
    return Rounds({name: trial() for name, trial in trials.items()} for _ in range(runs))


def latencies(seconds: list[float]) -> Figures:
    cuts = quantiles(seconds, n=100, method="inclusive")
    return {"p50 ms": cuts[49] * 1000, "p99 ms": cuts[98] * 1000}
