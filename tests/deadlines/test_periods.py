from datetime import date

import pytest

from app import settings
from app.ledger import periods
from app.reading.model import Period


@pytest.mark.parametrize(
    ("served", "period", "region", "due"),
    [
        ("2026-03-10", "2 weeks", None, "2026-03-24"),
        ("2026-03-14", "2 weeks", None, "2026-03-30"),  # a Saturday
        ("2026-03-20", "2 weeks", "DE", "2026-04-07"),  # Good Friday, the weekend and Easter Monday
        ("2026-05-21", "2 weeks", "DE-BY", "2026-06-05"),  # Corpus Christi
        ("2026-05-21", "2 weeks", "DE-BE", "2026-06-04"),
        ("2026-12-18", "2 weeks", "DE-NW", "2027-01-04"),
        ("2028-01-31", "1 months", None, "2028-02-29"),
        ("2026-03-31", "1 months", None, "2026-04-30"),
        ("2025-02-28", "1 months", None, "2025-03-28"),  # not the month's end
        ("2026-11-30", "13 months", None, "2027-12-30"),
        ("2026-08-01", "30 days", "GB-ENG", "2026-09-01"),
    ],
)
def test_a_period_ends_on_a_working_day(served, period, region, due):
    count, unit = period.split()

    counted = periods.counted(Period(count=count, unit=unit), date.fromisoformat(served), region)

    assert str(counted) == due


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("TIME_ZONE", "Berlin"),
        ("TIME_ZONE", "Europe"),
        ("TIME_ZONE", "../x"),
        ("HOLIDAY_REGION", "Bavaria"),
        ("HOLIDAY_REGION", "DE-XY"),
    ],
)
def test_an_unknown_zone_or_region_stops_the_start(monkeypatch, name, value):
    monkeypatch.setenv(name, value)

    with pytest.raises(settings.BadSettings, match=name):
        settings.load()


def test_a_region_may_be_typed_in_any_case():
    assert settings.Settings(holiday_region=" de-augsburg").holiday_region == "DE-Augsburg"
