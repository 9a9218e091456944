"""A task, as the API gives it."""

from datetime import date, datetime
from enum import StrEnum
from uuid import UUID

from pydantic import BaseModel, Field, computed_field, field_serializer

from app.ledger.periods import Basis
from app.reading.model import Kind, Period, Step

_DUE_NOTES = {
    Basis.LETTER: "As the letter states.",
    Basis.EARLIEST: (
        "Only the earliest possible date, counted from the letter's own. Confirm the day of service. "
        "This is no legal advice."
    ),
    Basis.COUNTED: "Counted from the day of service. This is no legal advice.",
}
_NO_DATE = "No date is known, and time may be running out. Give the day of service, or the date."


class Source(StrEnum):
    REPLY = "reply"
    URGENT_LETTER = "urgent_letter"
    PERSON = "person"
    UNSENT_LETTER = "unsent_letter"


class Task(BaseModel):
    id: UUID
    source: Source
    kind: Kind = Field(
        description="What the reply is. An unsent letter has `bounce`, and the rest `question`."
    )
    job_id: UUID | None = Field(description="The reply. All zeros if there is none.")
    inquiry_id: str = Field(description="Empty if there is none, as are the next three.")
    client: str
    client_name: str
    creditor_name: str
    title: str | None
    urgent: Step | None
    quote: str | None = Field(description="The words that make the letter urgent.")
    due: date | None = Field(description="Show it only together with `due_note`.")
    due_basis: Basis | None
    dated: date | None = Field(description="The letter's own date.")
    period: Period | None
    served_on: date | None
    owner: str | None
    opened_at: datetime
    opened_by: str | None
    closed_at: datetime | None
    closed_by: str | None
    note: str | None

    @computed_field(description="False while `due` is unknown, or only the earliest possible.")  # type: ignore[prop-decorator]
    @property
    def is_due_sure(self) -> bool:
        return self.due_basis not in (None, Basis.EARLIEST)

    @computed_field(description="What a reader must know about `due`.")  # type: ignore[prop-decorator]
    @property
    def due_note(self) -> str | None:
        if self.due_basis:
            return _DUE_NOTES.get(self.due_basis)
        return _NO_DATE if self.urgent and not self.closed_at else None

    @field_serializer("job_id")
    def _never_null(self, job_id: UUID | None) -> UUID:
        """Clients of the API were promised an id in every task."""
        return job_id or UUID(int=0)

    @property
    def heading(self) -> str:
        return self.title or (self.urgent or self.kind).replace("_", " ")

    @property
    def due_in_words(self) -> str:
        lead = "Due" if self.is_due_sure else "May be due as early as"
        return " ".join(filter(None, (f"{lead} {self.due}." if self.due else "", self.due_note)))
