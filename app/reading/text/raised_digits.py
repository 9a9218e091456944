"""Superscript digits: the cents of "£284⁹⁵", the footnote mark of "£538.20¹", and the unit "m²"."""

import re
from collections.abc import Iterable, Sequence, Set

from app.formats.superscripts import DIGITS
from app.reading.text.currencies import CURRENCY

_LOWERING = str.maketrans(DIGITS, "0123456789")
_RAISED = f"[{DIGITS}]"
_ANY = re.compile(_RAISED)
_WHOLE = r"(?<!\d)(?<!\d[.,/])(?P<whole>\d{1,3}(?:[.,'’ ]\d{3}){1,3}|\d{1,9})"
_CENTS = rf"{_WHOLE}[., ]?(?P<cents>{_RAISED}{{2}})(?!,?{_RAISED})"
_USES = re.compile(
    rf"(?P<unit>(?<![a-zA-Z])[ckq]?m[²³](?!{_RAISED}))|{_CENTS}|⁽?{_RAISED}+(?:,{_RAISED}+)*⁾?"
)
_AFTER_A_WHOLE = re.compile(
    rf"{_WHOLE}(?P<currency> ?{CURRENCY})?[., ]?(?P<digits>{_RAISED}{{2,}})", re.IGNORECASE
)
_FOOTNOTE = re.compile(rf"(?:^|(?<=\D ))(?:\W?({_RAISED}+)|^(\d\d?)[.)]? )")


def levelled(text: str) -> tuple[str, Sequence[int]]:
    """The text with cents as decimals and without marks, and where each of its characters stood."""
    if text.isascii() or not _ANY.search(text):
        return text, range(len(text))
    pieces: list[str] = []
    places: list[int] = []
    done = 0
    for use in _USES.finditer(text):
        start, end = use.span()
        if use["unit"]:
            written, own = use[0].translate(_LOWERING), [*range(start, end)]
        elif use["cents"]:
            written = f"{use['whole']}.{use['cents'].translate(_LOWERING)}"
            own = [*range(*use.span("whole")), end - 2, end - 2, end - 1]
        elif text[start - 1 : start].isalnum() and text[end : end + 1].isalnum():
            written, own = "  ", [start, start]  # One space might pass for that between thousands.
        else:
            written, own = "", []
        pieces += (text[done:start], written)
        places += (*range(done, start), *own)
        done = end
    return "".join(pieces) + text[done:], [*places, *range(done, len(text))]


def footnotes(sentences: Iterable[str]) -> set[str]:
    """The numbers with which a footnote may begin."""
    found = (mark for sentence in sentences for mark in _FOOTNOTE.finditer(sentence))
    return {(mark[1] or mark[2]).translate(_LOWERING) for mark in found}


def are_in(text: str) -> bool:
    return not text.isascii() and bool(_ANY.search(text))


def unclear(sentence: str, notes: Set[str]) -> set[int]:
    """The whole numbers after which raised digits may as well be cents as point to footnotes."""
    wholes = set()
    for found in _AFTER_A_WHOLE.finditer(sentence):
        digits = found["digits"].translate(_LOWERING)
        if found["currency"] or len(digits) > 2 or digits in notes or set(digits) <= notes:
            wholes.add(int(re.sub(r"\D", "", found["whole"])))
    return wholes
