"""What one reader makes of a mail. It points at amounts and sentences, and so cannot invent one."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Literal, NamedTuple

from app.reading.doubts import Doubt
from app.reading.matching.match import Match
from app.reading.model import Inquiry, Kind, ReadBy
from app.reading.text.letter import Account, Amount, Sentence

PartName = Literal["principal", "interest", "costs", "payments"]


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
    saw_all: bool = True
    demands: frozenset[Amount] = frozenset()  # What it took for instalments or offers, and so for no part.
