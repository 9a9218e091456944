"""Dates in figures or words, German or English, and Excel's day numbers."""

import re
from contextlib import suppress
from datetime import date, timedelta

from app.formats.tables.cells import Number
from app.importing.inquiry_list import texts
from app.importing.inquiry_list.model import BadCell, Cell, quoted
from app.reading.text.words import fold

_ORDERS = ("day-first", "month-first")
_NAMES = "jan|jae feb mar|mae|mrz apr may|mai jun jul aug sep oct|okt nov dec|dez"
_MONTHS = {name: month for month, names in enumerate(_NAMES.split(), 1) for name in names.split("|")}
_TIME = re.compile(r"(?:t|,? (?:um |at )?)\d{1,2}:\d\d.*")
_WEEKDAY = re.compile(r"^(?:mo|di|mi|do|fr|sa|so|tu|we|th|su)[a-z]*\.?,? ")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)|(\d{4})(\d\d)(\d\d)")
# With hyphens and a short year, 26-02-03 could start with the year too.
_YEAR_LAST = re.compile(r"(\d\d?)(\. ?|/|-(?=\d+-\d{4}))(\d\d?)\2(\d{4}|\d\d)")
_DAY, _MONTH = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<month>[a-z]{3})[a-z]*"
_IN_WORDS = [
    re.compile(rf"{start}[-/., ]+(?P<year>\d{{4}}|\d\d)")
    for start in (rf"{_DAY}[-/. ]*(?:of )?{_MONTH}", rf"{_MONTH}[-/. ]*{_DAY}")
]
_SERIAL = re.compile(r"([2-7]\d{4})(?:[.,]\d+)?")  # 1954 to 2119
_EXCELS_DAY_ZERO = date(1899, 12, 30)


def readings(cell: Cell) -> dict[str, date]:
    """The date under each order of day and month that it can be read in."""
    if isinstance(cell, date):
        return dict.fromkeys(_ORDERS, cell)
    shown = _WEEKDAY.sub("", _TIME.sub("", fold(_shown(cell))))
    if serial := _SERIAL.fullmatch(shown):
        return dict.fromkeys(_ORDERS, _EXCELS_DAY_ZERO + timedelta(int(serial[1])))
    found = {}
    for order, (year, month, day) in _parts(shown).items():
        with suppress(ValueError):
            century = 0 if len(year) > 2 else 2000 if int(year) < 70 else 1900
            found[order] = date(century + int(year), int(month), int(day))
    return found


def _parts(shown: str) -> dict[str, tuple[str, ...]]:
    if found := _YEAR_FIRST.fullmatch(shown):
        return dict.fromkeys(_ORDERS, tuple(filter(None, found.groups())))
    if found := _YEAR_LAST.fullmatch(shown):
        one, _, other, year = found.groups()
        return {"day-first": (year, other, one), "month-first": (year, one, other)}
    for spelling in _IN_WORDS:
        if (found := spelling.fullmatch(shown)) and found["month"] in _MONTHS:
            return dict.fromkeys(_ORDERS, (found["year"], str(_MONTHS[found["month"]]), found["day"]))
    return {}


def _shown(cell: Cell) -> str:
    return str(cell.value) if isinstance(cell, Number) else texts.optional(cell)


def day(cell: Cell, order: str | None) -> date | None:
    """`order` settles what the cell alone does not."""
    if isinstance(cell, date):
        return cell
    if not (shown := _shown(cell)):
        return None
    possible = readings(cell)
    if not possible:
        raise BadCell(f"{quoted(shown)} is no date. Write it as 2026-03-31 or 31.03.2026, or leave it empty.")
    # Those who write dots put the day first.
    if len(set(possible.values())) > 1 and order is None and "." not in shown[:3]:
        raise BadCell(
            f"{quoted(shown)} may start with the day or the month, and the column does not tell. "
            "Set the option dates to day-first or month-first."
        )
    return possible[order] if order in possible else next(iter(possible.values()))
