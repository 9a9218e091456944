"""An error in a person's language and words, with the field that it is about set apart."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from app.console.language import Language

_ABOUT_A_FIELD = re.compile(r"([a-z_][a-z_0-9.]*): (.+)", re.S)

_AN_AMOUNT = "Type an amount with at most two decimals."
_A_DAY = "Type a whole date, such as 31.03.2026."
_FILL_IN = "Fill this in."
# Pydantic's own messages are for programmers. These go by the start of its type of error.
_PLAINLY = {
    "missing": _FILL_IN,
    "string_too_short": _FILL_IN,
    "string_too_long": "This is too long. Shorten it.",
    "too_short": _FILL_IN,
    "too_long": "These are too many at once. Choose fewer.",
    "decimal": _AN_AMOUNT,
    "date": _A_DAY,
    "int": "Type a whole number.",
    "greater_than": "This is too small or too early. Check it.",
    "less_than": "This is too large or too late. Check it.",
    "enum": "Choose one from the list.",
    "literal": "Choose one from the list.",
}
_OTHERWISE = "Sortroom cannot use this. Check it."


def explained(language: Language, detail: str, faults: Sequence[Mapping[str, Any]] = ()) -> dict[str, Any]:
    """`faults` are Pydantic's, where it was the cause. Each key of `fields` is a path into what was sent."""
    found = [_of_a_fault(one) for one in faults] or [_split(line) for line in detail.splitlines()]
    said = [(field, _as_a_sentence(language.text(message))) for field, message in found]
    fields = {field: message for field, message in reversed(said) if field}
    return {"detail": " ".join(dict.fromkeys(message for _, message in said))} | (
        {"fields": fields} if fields else {}
    )


def _of_a_fault(fault: Mapping[str, Any]) -> tuple[str, str]:
    field = ".".join(map(str, fault["loc"][1:]))
    if fault["type"] == "value_error":  # One of ours.
        its_field, message = _split(fault["msg"].removeprefix("Value error, "))
        return field or its_field, message
    return field, next(
        (said for start, said in _PLAINLY.items() if fault["type"].startswith(start)), _OTHERWISE
    )


def _split(message: str) -> tuple[str, str]:
    found = _ABOUT_A_FIELD.fullmatch(message)
    return (found[1], found[2]) if found else ("", message)


def _as_a_sentence(message: str) -> str:
    return message[:1].upper() + message[1:] + ("" if message.endswith((".", "?", ")")) else ".")
