"""What goes into a reading and what comes out. The API and `sortroom read --json` show these as they are."""

from datetime import date
from decimal import Decimal
from enum import StrEnum
from typing import Annotated, Literal
from uuid import UUID

from pydantic import BaseModel, Field, PlainSerializer

_WITH_CENTS = PlainSerializer(lambda amount: f"{amount:.2f}", return_type=str, when_used="json")
Money = Annotated[Decimal, Field(max_digits=14, decimal_places=2), _WITH_CENTS]
MoneySum = Annotated[Decimal, _WITH_CENTS]  # It may have more digits than any one amount.


class Kind(StrEnum):
    CLAIM_STATEMENT = "claim_statement"
    NO_CLAIM = "no_claim"
    SETTLEMENT_ACCEPTED = "settlement_accepted"
    SETTLEMENT_DECLINED = "settlement_declined"
    COUNTER_OFFER = "counter_offer"
    QUESTION = "question"
    HANDED_OVER = "handed_over"
    BOUNCE = "bounce"
    AUTO_REPLY = "auto_reply"
    UNRELATED = "unrelated"


NOISE = (Kind.AUTO_REPLY, Kind.UNRELATED)
SETTLEMENTS = (Kind.SETTLEMENT_ACCEPTED, Kind.SETTLEMENT_DECLINED)
ANSWERS_TO_AN_OFFER = (*SETTLEMENTS, Kind.COUNTER_OFFER)
BOOKABLE = (Kind.CLAIM_STATEMENT, Kind.NO_CLAIM, *SETTLEMENTS)


class Decision(StrEnum):
    BOOK = "book"
    REVIEW = "review"
    IGNORE = "ignore"


class ReadBy(StrEnum):
    RULES = "rules"
    TRAINED = "trained"
    LAYOUT = "layout"
    MODEL = "model"


class Step(StrEnum):
    """The sorts of legal step that make a letter urgent."""

    COURT_ORDER = "court_order"
    LETTER_OF_CLAIM = "letter_of_claim"
    GARNISHMENT = "garnishment"
    ENFORCEMENT = "enforcement"
    EVICTION = "eviction"
    DISCONNECTION = "disconnection"
    OTHER = "other"  # A tax or benefit decision, or a court's time limit.


class Inquiry(BaseModel, frozen=True):
    """One letter from the office to one creditor about one client's debt."""

    id: str
    client_name: str
    client_reference: str = ""
    creditor_name: str = ""
    creditor_email: str = ""
    creditor_reference: str = ""
    amount: Money | None = None
    currency: str = ""
    letter: Literal["claim_request", "settlement_offer"] = "claim_request"
    sent_at: date | None = None
    message_id: str = ""
    representative: str = ""  # An agency or a lawyer that acts for the creditor.


class Offer(BaseModel, frozen=True):
    """The figures of an offer that Sortroom wrote, with which an acceptance is compared."""

    plan_id: UUID
    debt_ids: frozenset[UUID]
    payments: frozenset[Decimal]  # To this creditor: instalments and sums, for each debt and together.
    claims: frozenset[Decimal]
    other_amounts: frozenset[Decimal]  # The rest of what the creditor may repeat from the letter.
    percentages: frozenset[Decimal]
    months: int | None
    is_superseded: bool = False  # A later version of the plan has been offered.


class Taught(Inquiry, frozen=True):
    """An inquiry, with what people's decisions have shown about it and the sender of the mail in hand."""

    senders_references: frozenset[str] = frozenset()
    sender_is_agent: bool = False
    debt: UUID | None = None  # The one that it is filed under.
    offer: Offer | None = None


class Evidence(BaseModel):
    """The words that a field was read from. `source` is "body", "subject" or an attachment's name.

    The field "stop" is the sentence because of which a person must look.
    """

    field: str
    source: str
    attachment: int | None = None  # Its position in the mail, from 0, as two may have one name.
    page: int | None = None
    quote: str


class Claim(BaseModel):
    inquiry_id: str | None = None
    kind: Kind | None = None  # By default the mail's.
    total: Money | None = None
    currency: str | None = None
    principal: Money | None = None
    interest: Money | None = None
    costs: Money | None = None
    payments: Money | None = None
    iban: str | None = None
    as_of: date | None = None
    evidence: list[Evidence] = []


class Candidate(BaseModel):
    """An inquiry that the mail may answer, with what speaks for it."""

    inquiry_id: str
    score: float
    signals: list[str]


class Attachment(BaseModel):
    name: str


class OtherProposal(BaseModel):
    """What another reader would have booked."""

    read_by: ReadBy
    kind: Kind
    totals: list[Money] = []


class SecondOutcome(StrEnum):
    AGREED = "agreed"
    DISAGREED = "disagreed"  # and so a booking became a review
    LIFTED = "lifted"  # a review to a booking
    UNCONFIRMED = "unconfirmed"  # the review stays
    UNAVAILABLE = "unavailable"  # the rules' reading stands alone


class SecondReading(BaseModel):
    """What a model made of the mail, and what came of that."""

    model: str = ""
    outcome: SecondOutcome
    kind: Kind | None = None
    totals: list[Money] = []
    note: str | None = None


class Period(BaseModel, frozen=True):
    """A time limit that runs from the day on which the letter was served."""

    count: int = Field(ge=1, le=366)
    unit: Literal["days", "weeks", "months"]


class Urgent(BaseModel):
    """A legal step that has been taken or fixed."""

    sort: Step
    due: date | None = Field(None, description="The date that the letter states.")
    quote: str
    period: Period | None = Field(None, description="What the letter allows, where it states no date.")


class Reading(BaseModel):
    """One mail as Sortroom understood it. Under `review`, `kind` and `claims` are the best proposal."""

    file: str = ""
    subject: str = ""
    sender: str = ""
    body: str = ""
    attachments: list[Attachment] = []
    dated: date | None = Field(None, description="The letter's own date.")
    kind: Kind
    decision: Decision
    urgent: Urgent | None = None
    reasons: list[str] = []
    doubts: list[str] = []  # The code of each reason, from `doubts.Doubt`.
    claims: list[Claim] = []
    candidates: list[Candidate] = []
    references: list[str] = []  # The sender's own, as written.
    read_by: ReadBy = ReadBy.RULES
    confidence: float = Field(0, ge=0, le=1, description="The chance that the proposal is right.")
    layout_id: int | None = Field(None, description="The learned form that it was read by.")
    passes_checks: bool = Field(False, description="Only too low a confidence can keep it from being booked.")
    other_proposals: list[OtherProposal] = []
    second_reading: SecondReading | None = None
    copy_of: UUID | None = Field(None, description="The job of the same letter, which came by another route.")
    letters: list["Reading"] = Field([], description="Of a file that holds several.")
    pages: list[int] = Field([], description="Of such a letter, counted through the file.")
    job_id: UUID | None = Field(None, description="Of such a letter.")

    def kind_of(self, claim: Claim) -> Kind:
        return claim.kind or self.kind
