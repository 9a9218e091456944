"""Numbers and dates as a German or an English letter has them."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from babel.dates import format_date
from babel.numbers import format_decimal

from app.translations import Language

LOCALES = {"de": "de_DE", "en": "en_GB"}


@dataclass(frozen=True)
class Notation:
    """Each is empty for None."""

    language: Language
    currency: str = ""

    def day(self, day: date | None) -> str:
        return (
            format_date(day, "medium" if self.language == "de" else "long", LOCALES[self.language])
            if day
            else ""
        )

    def number(self, value: Decimal | None) -> str:
        return "" if value is None else format_decimal(value, "#,##0.00", LOCALES[self.language])

    def money(self, amount: Decimal | None) -> str:
        if amount is not None and (self.language, self.currency) == ("en", "GBP"):
            return f"£{self.number(amount)}"
        return "" if amount is None else f"{self.number(amount)} {self.currency}".strip()

    def per_cent(self, value: Decimal | None) -> str:
        return "" if value is None else f"{self.number(value)}{' %' if self.language == 'de' else '%'}"
