"""What one reader makes of a mail. It points at amounts and sentences, and so cannot invent one."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Literal, NamedTuple

from app.reading.doubts import Doubt
from app.reading.matching.match import Match
from app.reading.model import Inquiry, Kind, ReadBy, Step
from app.reading.text.letter import Account, Amount, Sentence

PartName = Literal["principal", "interest", "costs", "payments"]

# The confidence of a reader that has no measure of its own, and has been right hundreds of times in a row.
SURE = 0.99


class Term(NamedTuple):
    """One line of a sum."""

    amount: Amount
    times: int = 1  # Negative for what is taken off, and 3 in "three months at 650".

    @property
    def value(self) -> Decimal:
        return self.amount.value * self.times


class Part(NamedTuple):
    name: PartName
    lines: tuple[Term, ...]


class Dated(NamedTuple):
    day: date
    sentence: Sentence


class FoundStep(NamedTuple):
    """A legal step that has been taken or fixed."""

    sort: Step
    sentence: Sentence
    due: date | None = None  # Where the reader has picked the day itself.


@dataclass(frozen=True)
class ProposedClaim:
    kind: Kind
    inquiry: Inquiry | None
    said_in: Sentence | None = None  # The words that show the kind.
    total: Amount | None = None
    parts: tuple[Part, ...] = ()
    breakdown: tuple[Term, ...] = ()  # All that the total is made of, where the letter gives that.
    as_of: Dated | None = None
    account: Account | None = None
    saw_the_page: bool = False  # The reader made the total out on the page's image.


@dataclass(frozen=True)
class Proposal:
    read_by: ReadBy
    kind: Kind
    match: Match  # What the matcher says of a mail of this kind.
    claims: tuple[ProposedClaim, ...] = ()
    doubts: tuple[Doubt, ...] = ()  # The reader's own reasons why a person must look.
    stopped_at: Sentence | None = None  # The words that show them.
    confidence: float = 0  # The chance that it is right to book it, or to ignore it.
    suspicions: tuple[Doubt, ...] = ()  # What to tell a person if that chance is too low.
    step: FoundStep | None = None
    layout_id: int | None = None
    saw_all: bool = True
    demands: frozenset[Amount] = frozenset()  # What it took for instalments or offers, and so for no part.

    @property
    def entries(self) -> set[tuple[str | None, Kind, Decimal | None]]:
        """What the ledger would get."""
        return {
            (
                one.inquiry.id if one.inquiry else None,
                one.kind,
                one.total.value if one.total and one.total.value else None,
            )
            for one in self.claims
        }
