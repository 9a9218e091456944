"""Two amounts that stand for one unknown figure: "£1,009.50 or £1,020.00", "500 € bis 550 €"."""

import re
from decimal import Decimal
from itertools import pairwise

from app.reading.text.tokens import amounts_in

_EITHER = re.compile(r",? (?:or|oder)(?: [^\W\d]+)? ", re.I)
_UP_TO = re.compile(r" ?[-–—]? ?| (?:bis|to) ", re.I)
_BETWEEN = re.compile(r"\b(?:between|zwischen)(?: \S+)? $", re.I)
_AND = re.compile(r" (?:and|und) ", re.I)
_CHANGED_FROM = re.compile(r"\bfrom $", re.I)
# Further apart, the other is something else: "£750.00 or £50.00 a month".
_NEAR = Decimal("1.5")


def ends(sentence: str) -> set[Decimal]:
    found: set[Decimal] = set()
    for (first, low), (second, high) in pairwise(amounts_in(sentence)):
        values = (low.value, high.value)
        if low.value == high.value or max(values) > _NEAR * min(values):
            continue
        if low.currency and high.currency and low.currency != high.currency:
            continue
        before, between = sentence[: first.start], sentence[first.stop : second.start]
        # In "£500-£550", the dash has been read as a sign.
        is_joined = bool(between.strip()) or (not between and (low.negative or high.negative))
        is_range = is_joined and _UP_TO.fullmatch(between) and not _CHANGED_FROM.search(before)
        if (
            _EITHER.fullmatch(between)
            or (_AND.fullmatch(between) and _BETWEEN.search(before))
            or (is_range and low.value < high.value)
        ):
            found.update(values)
    return found
