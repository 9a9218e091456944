"""Fill in a template. It has `{field}`, and `[[passages]]` that are left out if a field in them is empty.

Nothing in it is evaluated, and a value is never searched for fields of its own.
"""

import re
from collections.abc import Collection, Mapping

from app.errors import BadInput

_FIELD = re.compile(r"\{(\w+)\}")
_OPTIONAL = re.compile(r"\[\[((?:(?!\[\[).)*?)\]\]", re.S)
_STRAY = re.compile(r"[{}]|\[\[|\]\]")
_BLANK_LINES = re.compile(r"\n(?: *\n){2,}")


class Missing(BadInput):
    """A letter lacks a value, or has one that cannot be used."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field


def fields_in(text: str) -> set[str]:
    return set(_FIELD.findall(text))


def check(template: str, known: Collection[str], where: str) -> None:
    for name in _FIELD.findall(template):
        if name not in known:
            raise BadInput(f"{where}: this letter has no field {{{name}}}. It has: {', '.join(known)}.")
    bare = _FIELD.sub("", _OPTIONAL.sub(r"\1", template))
    if stray := _STRAY.search(bare):
        line = bare.count("\n", 0, stray.start()) + 1
        raise BadInput(
            f"{where}: {stray[0]} in line {line} is out of place. "
            "Write a field as {client_name}, and an optional passage as [[born {date_of_birth}]]."
        )


def fill(template: str, values: Mapping[str, str], remedies: Mapping[str, str]) -> str:
    def if_complete(passage: re.Match[str]) -> str:
        return passage[1] if all(map(values.get, _FIELD.findall(passage[1]))) else ""

    def value(field: re.Match[str]) -> str:
        if not values.get(field[1]):
            raise Missing(field[1], f"{field[1]} is missing. {remedies[field[1]]}")
        return values[field[1]]

    return _BLANK_LINES.sub("\n\n", _FIELD.sub(value, _OPTIONAL.sub(if_complete, template))).strip()
