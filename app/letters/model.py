"""A letter to a creditor, as the API gives it."""

import re
from datetime import datetime
from enum import StrEnum
from typing import Annotated
from uuid import UUID

from pydantic import AfterValidator, BaseModel, Field

from app.db import storable
from app.ledger.letter_tables import State as State
from app.spreadsheets import Language

MOST_AT_ONCE = 200
LONGEST_TEXT, MOST_LINES = 50_000, 1000

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def _as_lines(typed: str) -> str:
    return _CONTROL_CHARACTERS.sub("", "\n".join(storable(typed).splitlines())).strip()


def one_line(typed: str) -> str:
    return " ".join(_as_lines(typed).split())


def _is_a_text(text: str) -> str:
    if not text or text.count("\n") >= MOST_LINES:
        raise ValueError(f"give a text of at most {MOST_LINES:,} lines")
    return text


Subject = Annotated[str, Field(max_length=500), AfterValidator(one_line), AfterValidator(_is_a_text)]
Body = Annotated[str, Field(max_length=LONGEST_TEXT), AfterValidator(_as_lines), AfterValidator(_is_a_text)]
Lines = Annotated[str, Field(max_length=300), AfterValidator(_as_lines)]


class Purpose(StrEnum):
    CLAIM_REQUEST = "claim_request"
    REMINDER = "reminder"
    SETTLEMENT_OFFER = "settlement_offer"
    OFFER_REMINDER = "offer_reminder"
    BREAKDOWN_REQUEST = "breakdown_request"
    AUTHORITY = "authority"


class Route(StrEnum):
    SMTP = "smtp"
    ZENDESK = "zendesk"
    PAPER = "paper"


class Note(StrEnum):
    """What a person should know before releasing a draft."""

    NO_AUTHORITY = "No authority is stored, so none is enclosed. Many creditors answer only with one."
    ANOTHER_DEBTOR = "The debt is in someone else's name, so the client's authority is not enclosed."
    FROM_THE_BOOK = "The mail address is the address book's, and not this debt's own."
    BOUNCED_BEFORE = "An earlier letter to this mail address was not delivered."
    MAY_BE_DOUBLED = "One of its debts is a possible duplicate."
    ASKED_BEFORE = "This creditor has been asked before."
    IS_EARLY = "The creditor's time to answer is not up yet."
    AN_ESTIMATE = "The creditor has stated no total, so the offer rests on our estimate."
    EXCEEDS_THE_DEBT = "The plan offers more than is owed."


class Letter(BaseModel):
    id: UUID
    client: str
    client_name: str
    letter: Purpose
    language: Language
    state: State
    creditor_name: str
    recipient: str = Field(description="The creditor, or its representative.")
    to: str | None = Field(description="The mail address. Null for a letter on paper.")
    address: str = Field(description="The postal one.")
    subject: str
    text: str
    code: str = Field(description="It ties a reply to this letter.")
    has_authority: bool
    notes: list[Note]
    debt_ids: list[UUID]
    inquiry_ids: list[str] = Field(description="Made when it is released.")
    route: Route | None
    drafted_by: str
    drafted_at: datetime
    edited_by: str | None
    edited_at: datetime | None
    released_by: str | None
    released_at: datetime | None
    sent_at: datetime | None = Field(description="When the server took it, or a person posted it.")
    job_id: UUID | None = Field(description="Its delivery.")
    ticket_id: str | None
    refusal: str | None
    cancelled_by: str | None


class Letters(BaseModel):
    items: list[Letter]


class Stopped(BaseModel):
    """A letter that could not be drafted."""

    client: str
    creditor_name: str
    field: str
    detail: str


class Drafts(Letters):
    stopped: list[Stopped] = []
    has_more: bool = Field(False, description="More reminders are due than are drafted at once.")
