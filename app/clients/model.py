"""A client's file, as the API gives it."""

from datetime import date
from decimal import Decimal
from enum import StrEnum
from itertools import combinations
from uuid import UUID

from pydantic import BaseModel, Field

from app.clients.creditors import Creditor
from app.clients.details import Details, Proposal
from app.clients.register import Hold, Person
from app.clients.regrouping import Change
from app.errors import NotFound
from app.ledger.amendments import Amendment
from app.ledger.bookings import Booking
from app.ledger.tasks import Task
from app.reading.model import Evidence, Money, MoneySum


class Answer(StrEnum):
    """To an offer. A creditor's is the first of these that any of its debts has."""

    DECLINED = "declined"
    COUNTERED = "countered"
    SILENT = "silent"
    ACCEPTED = "accepted"


class Source(BaseModel):
    booking_id: int
    job_id: UUID | None = Field(description="The reply. Null for a figure from a phone call.")
    link: str | None = Field(description="The console's page, at the words that state the total.")
    evidence: Evidence | None
    booked_by: str | None = Field(description="Null where Sortroom booked it by itself.")
    why: str | None
    is_corrected: bool = Field(description="The total is `booked_by`'s, in the place of the creditor's.")
    is_history: bool = Field(description="The balance was over a year old when it came.")


class Debt(Details):
    id: UUID
    may_duplicate: list[UUID] = Field(
        description="Debts that may be this one. Each is in the sums meanwhile."
    )
    office_key: str | None = Field(description="The inquiry list's `debt_id`.")
    holder: Creditor | None = Field(description="Its entry in the address book.")
    agent: Creditor | None
    references: list[str] = Field(description="All that it has been known by.")
    proposals: list[Proposal] = Field(description="A title or security that a reply mentions.")
    inquiry_id: str = Field(description="The inquiry on which to enter a figure.")
    inquiry_ids: list[str] = Field(description="All the letters about this debt.")
    shared_offers: list[str] = Field(description="Offers for all of this creditor's debts at once.")
    creditor_name: str
    creditor_key: str = Field(description="The same for all of one creditor's debts.")
    creditor_email: str
    creditor_reference: str
    representative: str
    answered_by: str | None = Field(description="The total's sender, if that is not the creditor's address.")
    former_holders: list[str]
    estimate: Money | None = Field(description="The office's own figure. It is in no sum of the file.")
    currency: str
    total: Money | None = Field(None, description="Null until the creditor has stated one.")
    principal: Money | None = None
    interest: Money | None = None
    costs: Money | None = None
    payments: Money | None = None
    iban: str | None = None
    as_of: date | None = None
    share: Decimal | None = Field(None, description="Per cent of the sum in its currency.")
    source: Source | None
    is_offered: bool
    answer: Answer
    history: list[Booking] = Field(description="The latest first.")
    standing: list[int] = Field(description="The ids of the bookings that have not been replaced.")
    amendments: list[Amendment]
    tasks: list[Task]


class Sum(BaseModel):
    currency: str
    total: MoneySum
    debts: int
    is_provisional: bool = Field(description="One of its debts may be counted twice.")


class Count(BaseModel):
    heads: int
    sums: dict[str, MoneySum] = Field(description="By currency.")


class Vote(Count):
    creditor_name: str
    representatives: list[str]
    answer: Answer
    is_offered: bool = Field(
        description="False if one of its debts is in no offer. It then counts as silent."
    )


class Tally(BaseModel):
    creditors: list[Vote]
    counts: dict[Answer, Count]
    whole: Count
    is_agreed: bool = Field(description="Every creditor has accepted. Only that settles it out of court.")
    majority_by_heads: bool = Field(description="A forecast: more than half have accepted.")
    majority_by_sums: bool | None = Field(
        description="A forecast. Null if a debt has no figure, or if it depends on a rate of exchange."
    )
    estimated: int = Field(description="Debts that are weighed by the office's estimate.")


class File(Person):
    debts: list[Debt]
    sums: list[Sum] = Field(description="One for each currency.")
    tasks: list[Task] = Field(
        [], description="All of the client's, with those on no debt. The most pressing first."
    )
    unstated: int = Field(description="Debts with no total yet, which the sums leave out.")
    tally: Tally | None = Field(description="Null until an offer has been made.")
    hold: Hold | None
    is_provisional: bool = Field(description="A possible duplicate waits to be settled.")
    changes: list[Change] = Field(description="Merges, splits and removals, the latest first.")

    def debt_of(self, inquiry_id: str) -> Debt:
        for one in self.debts:
            if inquiry_id in (*one.inquiry_ids, *one.shared_offers):
                return one
        raise NotFound("This inquiry has been removed. Undo that first, in the client's file.")

    def duplicates(self) -> list[tuple[Debt, Debt]]:
        return [(one, other) for one, other in combinations(self.debts, 2) if other.id in one.may_duplicate]
