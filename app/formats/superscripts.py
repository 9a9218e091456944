"""Raised digits are written as Unicode superscripts in every format, so that they join no number.

Whether they are a footnote mark or an amount's cents is decided in reading.
"""

import re

DIGITS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
LEAST_HALF_POINTS = 4  # Word processors shift text by less only to line it up.
_RAISING = str.maketrans("0123456789", DIGITS)
_LONGEST_MARK = 8
_AMOUNT = re.compile(r"\d[.,]\d\d")


def raised(words: str) -> str:
    """A whole amount or phrase is raised only to make it small. It is set apart, and keeps its digits."""
    is_a_mark = len(words.strip()) <= _LONGEST_MARK and not _AMOUNT.search(words)
    return words.translate(_RAISING) if is_a_mark else f" {words}"
