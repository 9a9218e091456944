"""A mail's text with every sentence and amount numbered: all that a reader can point at, as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from app.reading.model import Evidence
from app.reading.text.currencies import currencies_in

SUBJECT, BODY = -2, -1  # As documents. The attachments follow, by their position in the mail.
_LONGEST_QUOTE = 400


@dataclass(eq=False, kw_only=True)
class Sentence:
    """A sentence of prose, or a row of a table."""

    document: int
    source: str  # The document's name, which another may share.
    page: int | None
    text: str
    is_ours: bool = False  # Part of the office's own letter, repeated without a mark of quotation.

    def evidence(self, name: str) -> Evidence:
        attachment = self.document if self.document > BODY else None
        quote = self.text[:_LONGEST_QUOTE]
        return Evidence(field=name, source=self.source, attachment=attachment, page=self.page, quote=quote)


@dataclass(frozen=True, eq=False, slots=True)
class Amount:
    sentence: Sentence
    value: Decimal  # Never negative.
    currency: str | None
    negative: bool
    is_legible: bool = True  # False where OCR was unsure of it.
    is_in_a_range: bool = False  # One of two that the sender gives for the same figure.
    has_unclear_cents: bool = False  # Raised digits follow, which may be cents or a footnote mark.


class Account(NamedTuple):
    iban: str
    sentence: Sentence
    is_valid: bool  # By its check digits.


@dataclass(frozen=True)
class Letter:
    """The number of a sentence or an amount is its position here, counted from 1."""

    sentences: Sequence[Sentence]
    amounts: Sequence[Amount]  # In the sender's own words.
    accounts: Sequence[Account]  # Those that are offered for payment.
    scanned: frozenset[int]  # The documents that OCR read.

    @cached_property
    def currencies(self) -> set[str]:
        return currencies_in(" ".join(one.text for one in self.sentences if not one.is_ours))

    def sightings(self, amount: Amount) -> list[Amount]:
        """Every place where this figure stands, its own included."""
        return [other for other in self.amounts if other.value == amount.value]
