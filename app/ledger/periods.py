"""Count a period that runs from service, as §§187, 188 and 193 BGB and §222 ZPO do."""

from calendar import SATURDAY, monthrange
from collections.abc import Container
from datetime import date, timedelta
from enum import StrEnum

from app.reading.model import Period, Step

# For a letter that states neither a date nor a period. An eviction or a disconnection has no usual one.
USUAL = {
    Step.COURT_ORDER: Period(count=2, unit="weeks"),
    Step.LETTER_OF_CLAIM: Period(count=30, unit="days"),
    Step.GARNISHMENT: Period(count=1, unit="months"),
    Step.ENFORCEMENT: Period(count=2, unit="weeks"),
    Step.OTHER: Period(count=1, unit="months"),
}


class Basis(StrEnum):
    """Where a due date comes from."""

    LETTER = "letter"
    EARLIEST = "earliest"  # counted from the letter's date, as nobody has confirmed the day of service
    COUNTED = "counted"
    PERSON = "person"


def end_of(period: Period, start: date) -> date:
    """The day of `start` does not count. A month that is too short ends the period on its last day."""
    if period.unit != "months":
        return start + timedelta(**{period.unit: period.count})
    year, month = divmod(start.year * 12 + start.month - 1 + period.count, 12)
    return date(year, month + 1, min(start.day, monthrange(year, month + 1)[1]))


def counted(period: Period, served_on: date, region: str | None) -> date:
    """An end on a weekend, or on a public holiday in `region`, moves to the next working day."""
    day, holidays = end_of(period, served_on), _holidays(region)
    while day.weekday() >= SATURDAY or day in holidays:
        day += timedelta(days=1)
    return day


def before_service(
    stated: date | None, dated: date | None, period: Period | None
) -> tuple[date, Basis] | tuple[None, None]:
    """What the letter alone tells. With no date in it, it may have been served at any time."""
    if stated:
        return stated, Basis.LETTER
    if dated and period:
        return end_of(period, dated), Basis.EARLIEST
    return None, None


def _holidays(region: str | None) -> Container[date]:
    if not region:
        return ()
    import holidays

    country, _, subdivision = region.partition("-")
    return holidays.country_holidays(country, subdiv=subdivision or None)
