"""English is written in the templates. German is in `german/`, one file a page, by the English text."""

import tomllib
from dataclasses import dataclass
from datetime import UTC, date, datetime, tzinfo
from decimal import Decimal
from functools import cache
from importlib.resources import files

from fastapi import Request

COOKIE = "sortroom_language"
CODES = ("en", "de")

_GERMAN_MARKS = str.maketrans(",.", ".,")


@cache
def german() -> dict[str, str]:
    tables = (tomllib.loads(file.read_text("utf-8")) for file in (files("app.console") / "german").iterdir())
    return {english: text for table in tables for english, text in table.items()}


@dataclass(frozen=True)
class Language:
    code: str
    zone: tzinfo = UTC

    def text(self, english: str, **values: object) -> str:
        """Text without a translation, such as a job's error, stays as it is."""
        pattern = german().get(english, english) if self.code == "de" else english
        return pattern.format(**values) if values else pattern

    def number(self, value: Decimal | float | None, places: int = 0) -> str:
        written = "" if value is None else f"{Decimal(value):,.{places}f}"
        return written.translate(_GERMAN_MARKS) if self.code == "de" else written

    def money(self, amount: Decimal | None, currency: str | None = None) -> str:
        return "" if amount is None else f"{self.number(amount, 2)}\N{NO-BREAK SPACE}{currency or ''}".strip()

    def today(self) -> date:
        return datetime.now(self.zone).date()

    def moment(self, moment: datetime) -> str:
        return f"{self.day(moment)} {moment.astimezone(self.zone):%H:%M}{' UTC' if self.zone is UTC else ''}"

    def day(self, day: date | None) -> str:
        day = day.astimezone(self.zone) if isinstance(day, datetime) else day
        return "" if day is None else f"{day:%d.%m.%Y}" if self.code == "de" else f"{day.day} {day:%b %Y}"

    def age(self, moment: datetime) -> str:
        seconds = abs((datetime.now(UTC) - moment).total_seconds())
        for english, length in (("{n} days", 86_400), ("{n} hours", 3600), ("{n} min", 60)):
            if seconds >= 2 * length:
                return self.text(english, n=int(seconds // length))
        return self.text("{n} s", n=int(seconds))


def language_of(request: Request) -> Language:
    """The one that was chosen, or else the browser's first that we have."""
    wishes = (request.cookies.get(COOKIE, ""), *request.headers.get("accept-language", "").split(","))
    code = next((wish.strip()[:2] for wish in wishes if wish.strip()[:2] in CODES), "en")
    return Language(code, request.app.state.context.settings.zone)
