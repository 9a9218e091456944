"""A client's file, as the API gives it."""

from datetime import date
from decimal import Decimal
from enum import StrEnum
from itertools import combinations
from uuid import UUID

from pydantic import BaseModel, Field

from app.clients.creditors import Creditor
from app.clients.details import Details, Proposal
from app.clients.plans.model import Plan, Share
from app.clients.register import Hold, Person
from app.clients.regrouping import Change
from app.errors import NotFound
from app.ledger.amendments import Amendment
from app.ledger.bookings import Booking
from app.ledger.tasks import Task
from app.reading.matching.keys import name_words
from app.reading.model import Evidence, Money, MoneySum


class Answer(StrEnum):
    """To an offer. A creditor's is the first of these that any of its debts has."""

    DECLINED = "declined"
    COUNTERED = "countered"
    SILENT = "silent"
    ACCEPTED = "accepted"


class FollowUp(StrEnum):
    BREAKDOWN_REQUEST = "breakdown_request"
    AUTHORITY = "authority"


class Stage(StrEnum):
    NEW = "new"
    ASKED = "asked"
    ANSWERED = "answered"
    OFFERED = "offered"
    AGREED = "agreed"
    FAILED = "failed"


class NextStep(StrEnum):
    ADD_DEBTS = "add_debts"
    SEND_REQUESTS = "send_requests"
    AWAIT_BALANCES = "await_balances"
    SETTLE_DUPLICATES = "settle_duplicates"
    MAKE_PLAN = "make_plan"
    SEND_OFFERS = "send_offers"
    AWAIT_ANSWERS = "await_answers"
    REVISE_PLAN = "revise_plan"
    REMIND_OR_GO_TO_COURT = "remind_or_go_to_court"
    GO_TO_COURT = "go_to_court"
    PAY = "pay"


class Progress(BaseModel):
    stage: Stage
    next_step: NextStep
    debts: int = Field(0, description="How many debts that step is about.")
    answers_due: date | None = Field(None, description="When the time to answer the offer is up.")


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
    creditor_number: int | None = Field(
        description="On the court's sheets, from the schedule's first export on."
    )
    debtor_name: str = Field(
        description="The client, unless the inquiries name someone else, such as a spouse."
    )
    is_asked: bool = Field(description="An inquiry has gone out to its holder, and has not come back.")
    requested_on: date | None = Field(description="When Sortroom first wrote to this holder for the balance.")
    is_stated: bool = Field(
        description="It has a total from the creditor, or one entered since it was asked."
    )
    follow_ups: list[FollowUp] = Field(description="The letters that its replies call for.")
    is_offered: bool
    last_offered_on: date | None = Field(description="The day of the offer, or of its latest reminder.")
    offered: Share | None = Field(description="What the plan that was last offered gives it.")
    answer: Answer
    history: list[Booking] = Field(description="The latest first.")
    standing: list[int] = Field(description="The ids of the bookings that have not been replaced.")
    amendments: list[Amendment]
    tasks: list[Task]

    @property
    def is_owed(self) -> bool:
        """Who is owed nothing gets no letter, has no say and is on no court's sheet."""
        return self.total != 0

    @property
    def weight(self) -> Decimal | None:
        """What it counts for in a plan and in the tally."""
        return self.estimate if self.total is None else self.total

    @property
    def party(self) -> str:
        """Its creditor, whatever it is renamed to."""
        return str(self.holder.id) if self.holder else self.creditor_key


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


class Forecast(BaseModel):
    """Of a plan before the court, where silence is consent and a majority can override objections."""

    consenting: Count = Field(description="Those who have accepted, and the silent.")
    objecting: Count = Field(description="Those who have declined or proposed other terms.")
    is_unopposed: bool
    majority_by_heads: bool
    majority_by_sums: bool | None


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
    in_court: Forecast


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
    plan: Plan | None = Field(description="The newest version.")
    earlier_plans: list[Plan] = Field(description="The latest first.")
    progress: Progress

    @property
    def offered_plan(self) -> Plan | None:
        return next((one for one in (self.plan, *self.earlier_plans) if one and one.frozen_at), None)

    def is_the_debtor(self, debt: Debt) -> bool:
        """However the name is written. If not, the debt is someone else's, such as a spouse's."""
        names = (self.name, *self.earlier_names)
        return any(set(name_words(one)) == set(name_words(debt.debtor_name)) for one in names)

    def debt_of(self, inquiry_id: str) -> Debt:
        for one in self.debts:
            if inquiry_id in (*one.inquiry_ids, *one.shared_offers):
                return one
        raise NotFound("This inquiry has been removed. Undo that first, in the client's file.")

    def duplicates(self) -> list[tuple[Debt, Debt]]:
        return [(one, other) for one, other in combinations(self.debts, 2) if other.id in one.may_duplicate]
