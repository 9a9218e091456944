"""Currencies as letters write them, and as codes."""

import re
from functools import cache

from app.reading.text.words import fold

DOLLAR = "$"  # Of whichever country: the inquiry tells.
_CROWN = "kr"
_SHARED_SIGNS = {DOLLAR: ("USD", "CAD", "AUD", "NZD"), _CROWN: ("SEK", "NOK", "DKK")}
_CURRENCIES = {
    "EUR": ("€", "eur", "euro", "euros"),
    "GBP": ("£", "gbp", "pounds"),
    "CHF": ("chf", "sfr.", "sfr", "fr.", "franken"),
    "USD": ("us$", "usd"),
    "PLN": ("pln", "zl", "zł"),
    "CZK": ("czk", "kc", "kč"),
    DOLLAR: ("$", "dollars"),
    _CROWN: ("kr", "kronor", "kroner"),
} | {code: (code.lower(),) for code in ("CAD", "AUD", "NZD", "SEK", "NOK", "DKK", "HUF", "JPY")}
CODES = {spelling: code for code, spellings in _CURRENCIES.items() for spelling in spellings}
_ONLY_AFTER = ("kr", "kc", "kč", "zl", "zł")  # Anywhere else, these are part of a reference or a postcode.


def _pattern(spelling: str) -> str:
    if spelling in _ONLY_AFTER:
        return rf"(?<=[\d-]\s){spelling}(?![a-z]|[-\s/]?\d)"
    return rf"(?<![a-z]){re.escape(spelling)}(?![a-z])" if spelling[0].isalpha() else re.escape(spelling)


CURRENCY = f"(?:{'|'.join(map(_pattern, sorted(CODES, key=len, reverse=True)))})"
_ANY_CURRENCY = re.compile(CURRENCY)


def currencies_in(text: str) -> set[str]:
    return {CODES[spelling] for spelling in _ANY_CURRENCY.findall(fold(text)) if spelling != "fr."}


def resolved(written: str, asked: str) -> str:
    """A sign that several countries use stands for the inquiry's currency, if that is one of theirs."""
    codes = _SHARED_SIGNS.get(written, (written,))
    return asked if asked in codes else codes[0]


def is_currency(code: str) -> bool:
    return code in _codes()


@cache
def _codes() -> frozenset[str]:
    import pycountry  # only once a person or a list names one

    # ISO 4217 also has a code for tests, and one for no currency at all.
    return frozenset(one.alpha_3 for one in pycountry.currencies) - {"XTS", "XXX"}
