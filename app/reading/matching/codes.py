"""The code on each letter that Sortroom writes, such as SR-KXMT-HPWC-RNFT.

It has only consonants that OCR tells apart, so it spells no word and passes for no amount or account number.
The letter's Message-ID holds it, which is how an inquiry knows its own. The web process imports this.
"""

import re
import secrets
from collections.abc import Iterator

_LETTERS = "CDFHKMNPRTWXZ"
_GROUPS, _GROUP = 3, 4
_OURS = re.compile(rf"<(SR(?:-[{_LETTERS}]{{{_GROUP}}}){{{_GROUPS}}})@", re.I)
_GAP = r"[^a-z0-9]{1,4}"
_WRITTEN = re.compile(
    rf"(?<![a-z0-9])[s5$]r{_GAP}([a-z0-9]{{3,6}}){_GAP}([a-z0-9]{{3,6}}){_GAP}([a-z0-9]{{3,6}})"
)
_RUN_TOGETHER = re.compile(rf"(?<![a-z0-9])sr([a-z]{{{_GROUPS * _GROUP}}})(?![a-z0-9])")
_DOUBLED = re.compile(r"(.)\1+")
_LOOKALIKES = str.maketrans("0o27", "ddzt")


def new() -> str:
    """One of 10 trillion. No letter comes twice in a row, since OCR often reads a W as "Ww"."""
    letters = ""
    while len(letters) < _GROUPS * _GROUP:
        letters += secrets.choice(_LETTERS.replace(letters[-1:], ""))
    return "-".join(["SR", *re.findall("." * _GROUP, letters)])


def message_id(code: str, domain: str) -> str:
    return f"<{code}@{domain}>"


def of(message_id: str) -> str:
    """In the form that `found_in` gives. Empty if Sortroom did not write that letter."""
    ours = _OURS.match(message_id)
    return ours[1][2:].replace("-", "").lower() if ours else ""


def found_in(text: str) -> set[str]:
    return {_DOUBLED.sub(r"\1", one.translate(_LOOKALIKES)) for one in _written(text.lower())}


def _written(text: str) -> Iterator[str]:
    yield from map("".join, _WRITTEN.findall(text))
    yield from _RUN_TOGETHER.findall(text)
