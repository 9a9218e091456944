"""Tell which records two overlapping parts have both found.

Only records of different parts can be one, and each pairs with at most one of the other part. So a line
that truly stands in the text twice stays two records, inside an overlap or outside it.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from app.documents.splitting import Span


@dataclass(frozen=True, eq=False)
class Finding:
    id: int
    part: Span
    quote: Span  # empty where it was not found
    data: dict[str, Any]
    is_sound: bool

    def touches(self, span: Span) -> bool:
        return max(self.quote.start, span.start) < min(self.quote.stop, span.stop)

    @property
    def merit(self) -> tuple[bool, int, int]:
        """Near the edge of its part, a record may have been cut short."""
        room = min(self.quote.start - self.part.start, self.part.stop - self.quote.stop)
        return self.is_sound, len(_facts(self.data)), room


def duplicates(ours: Sequence[Finding], theirs: Sequence[Finding]) -> Iterator[tuple[Finding, Finding]]:
    """Of two parts' findings, the one to drop and the one to keep for each record that both have."""
    ours, theirs = _near(ours, theirs), _near(theirs, ours)
    rated = [(_likeness(one, other, ours, theirs), one, other) for one, other in product(ours, theirs)]
    paired: set[Finding] = set()
    for likeness, one, other in sorted(rated, key=lambda pair: -pair[0]):
        if likeness and paired.isdisjoint((one, other)):
            paired |= {one, other}
            yield (one, other) if other.merit > one.merit else (other, one)


def _near(findings: Sequence[Finding], others: Sequence[Finding]) -> list[Finding]:
    return [
        one
        for one in findings
        if others and (one.touches(others[0].part) or one.quote.start == one.quote.stop)
    ]


def _likeness(one: Finding, other: Finding, ours: Sequence[Finding], theirs: Sequence[Finding]) -> float:
    """0 for two records. Otherwise a rank from 1 to 5, by which the surest pairs are made first."""
    facts, other_facts = _facts(one.data), _facts(other.data)
    agreed = len(facts & other_facts) / max(min(len(facts), len(other_facts)), 1)
    if not one.touches(other.quote):  # Each may quote another line of the same record.
        return facts == other_facts
    if agreed == 1 or facts == other_facts:
        return 3 + (facts == other_facts) + (one.quote == other.quote)
    # The same words, read in two ways: one record, if neither part saw a second in them.
    rivals = sum(rival.touches(other.quote) for rival in ours) + sum(
        rival.touches(one.quote) for rival in theirs
    )
    return 1 + agreed if agreed and rivals == 2 else 0


def _facts(value: Any, path: str = "") -> set[tuple[str, str]]:
    if isinstance(value, dict):
        return {fact for name, item in value.items() for fact in _facts(item, f"{path}.{name}")}
    if isinstance(value, list):
        return {fact for item in value for fact in _facts(item, path)}
    if value is None or value == "":
        return set()
    plain = (
        " ".join(value.casefold().split()) if isinstance(value, str) else json.dumps(value).removesuffix(".0")
    )
    return {(path, plain)}
