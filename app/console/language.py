"""Text, numbers and dates on a page, in its reader's language and the office's time zone."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, tzinfo
from decimal import Decimal

from babel.dates import format_date, format_time
from babel.numbers import format_decimal
from fastapi import Request

from app import translations
from app.api.language import wanted
from app.translations import marked
from app.translations.notation import LOCALES

_UNITS = ((marked("{n} days"), 86_400), (marked("{n} hours"), 3600), (marked("{n} min"), 60))


@dataclass(frozen=True)
class Language:
    code: translations.Language
    zone: tzinfo = UTC

    def text(self, english: str, **values: object) -> str:
        pattern = translations.catalogue(self.code).text(str(english))
        return pattern.format(**values) if values else pattern

    def number(self, value: Decimal | float | None, places: int = 0) -> str:
        pattern = "#,##0" + f".{'0' * places}" * bool(places)
        return "" if value is None else format_decimal(value, pattern, LOCALES[self.code])

    def money(self, amount: Decimal | None, currency: str | None = None) -> str:
        return "" if amount is None else f"{self.number(amount, 2)}\N{NO-BREAK SPACE}{currency or ''}".strip()

    def today(self) -> date:
        return datetime.now(self.zone).date()

    def moment(self, moment: datetime) -> str:
        time = format_time(moment, "short", self.zone, LOCALES[self.code])
        return f"{self.day(moment)} {time}{' UTC' if self.zone is UTC else ''}"

    def day(self, day: date | None) -> str:
        day = day.astimezone(self.zone) if isinstance(day, datetime) else day
        return "" if day is None else format_date(day, "medium", LOCALES[self.code])

    def age(self, moment: datetime) -> str:
        seconds = abs((datetime.now(UTC) - moment).total_seconds())
        for english, length in _UNITS:
            if seconds >= 2 * length:
                return self.text(english, n=self.number(seconds // length))
        return self.text(marked("{n} s"), n=int(seconds))


def language_of(request: Request) -> Language:
    return Language(wanted(request), request.app.state.context.settings.zone)
