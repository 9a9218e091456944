"""How far a misspelt name or a misread code may be from the right one."""

from rapidfuzz.distance import DamerauLevenshtein, Levenshtein

_MOST_MISREAD_LETTERS = 2


def is_alike(word: str, name: str) -> bool:
    """With one slip of the pen at most, and none in a short name."""
    return word == name or (len(name) > 4 and DamerauLevenshtein.distance(word, name, score_cutoff=1) <= 1)


def is_misread_as(code: str, scanned: str) -> bool:
    return Levenshtein.distance(code, scanned, score_cutoff=_MOST_MISREAD_LETTERS) <= _MOST_MISREAD_LETTERS
