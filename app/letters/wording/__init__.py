"""Sortroom's own templates, and under `phrases` the words that it puts into and around them."""

import tomllib
from functools import cache
from importlib.resources import files

from app.spreadsheets import Language


@cache
def of(language: Language) -> dict[str, dict[str, str]]:
    return tomllib.loads((files(__name__) / f"{language}.toml").read_text("utf-8"))


def phrase(language: Language, name: str, **values: object) -> str:
    return of(language)["phrases"][name].format(**values)
