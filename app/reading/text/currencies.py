"""Which three letters are a currency."""

from functools import cache


def is_currency(code: str) -> bool:
    return code in _codes()


@cache
def _codes() -> frozenset[str]:
    import pycountry  # only once a person or a list names one

    # ISO 4217 also has a code for tests, and one for no currency at all.
    return frozenset(one.alpha_3 for one in pycountry.currencies) - {"XTS", "XXX"}
