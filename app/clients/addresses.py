"""A postal address as people type it: on one line with commas, or on several."""

import re
from typing import NamedTuple

_POSTCODE = re.compile(r"^(?:[A-Z]{1,2}-)?\d{4,5} +\D|\b[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}$")
_RUN_ON = re.compile(r"(?<=\S) +(?=(?:[A-Z]{1,2}-)?\d{5} +[^\W\d])")  # "Postweg 4 20095 Hamburg"
_PO_BOX = re.compile(r"\b(?:postfach|pf\.? ?\d|p\.? ?o\.? ?box)", re.I)


class Parts(NamedTuple):
    street: str
    town: str  # With its postcode, and any country.


def lines(address: str) -> list[str]:
    typed = address.splitlines() if "\n" in address else re.split("[,;·]", _RUN_ON.sub(",", address))
    return [line for one in typed if (line := " ".join(one.strip(", ").split()))]


def parts(address: str) -> Parts:
    own = lines(address)
    at = next((at for at, line in enumerate(own) if at and _POSTCODE.search(line)), len(own))
    if 1 < at < len(own) and _POSTCODE.fullmatch(own[at]):  # In Britain the town has the line before.
        at -= 1
    return Parts(", ".join(own[:at]), ", ".join(own[at:]))


def is_a_po_box(address: str) -> bool:
    return bool(_PO_BOX.search(address))
