"""What the court's schedule asks about a debt. A person enters it, or confirms what a reply has mentioned."""

from collections.abc import Collection
from datetime import date
from typing import Literal
from uuid import UUID

import sqlalchemy as sa
from pydantic import BaseModel, Field

from app.clients.fields import Day, Text, set_by_a_person
from app.clients.regrouping import NO_SUCH_DEBT
from app.errors import Conflict, NotFound
from app.jobs.store.tables import jobs
from app.ledger.bookings import STANDS
from app.ledger.record_tables import debts, proposals
from app.ledger.tables import bookings, inquiries, reviews
from app.reading.doubts import is_only_a_guess
from app.reading.model import Reading
from app.replies.search import proposes_one_of


class Details(BaseModel):
    ground: str = Field(description="What the debt is for.")
    title: str = Field(
        description="The judgment or order by which it can be enforced. Empty if there is none."
    )
    security: str
    is_related: bool = Field(description="The creditor is close to the client.")
    is_disputed: bool
    interest_until: date | None = Field(description="The date to which interest is counted.")
    agent_reference: str = Field(description="The representative's own, where it differs from the holder's.")


class DetailChanges(BaseModel, extra="forbid"):
    """What is left out stays as it is."""

    ground: Text | None = None
    title: Text | None = None
    security: Text | None = None
    is_related: bool | None = None
    is_disputed: bool | None = None
    interest_until: Day = None
    agent_reference: Text | None = None


class Proposal(BaseModel):
    id: UUID
    job_id: UUID
    inquiry_id: str
    field: Literal["title", "security"]
    quote: str


def change(tx: sa.Connection, debt_id: UUID, changes: DetailChanges) -> Details:
    given = changes.model_dump(exclude_none=True) | changes.model_dump(
        include={"interest_until"}, exclude_unset=True
    )
    row = set_by_a_person(tx, debts, (debts.c.id == debt_id) & debts.c.removed_at.is_(None), given)
    if row is None:
        raise NotFound(NO_SUCH_DEBT)
    return Details(**row)


def proposed(tx: sa.Connection, inquiry_ids: Collection[str]) -> list[Proposal]:
    """From the replies that are booked on these inquiries, or firmly matched to them and still waiting."""
    replies = sa.union(
        sa.select(bookings.c.job_id).where(bookings.c.inquiry_id.in_(inquiry_ids)),
        sa.select(reviews.c.job_id)
        .join(jobs)
        .where(proposes_one_of(inquiry_ids), reviews.c.resolved_at.is_(None)),
    )
    unsettled = proposals.select().where(proposals.c.job_id.in_(replies), ~proposals.c.is_settled)
    found = (
        (row, _inquiry_of(tx, row["job_id"]))
        for row in tx.execute(unsettled.order_by("job_id")).mappings().all()
    )
    return [Proposal(**row, inquiry_id=inquiry_id) for row, inquiry_id in found if inquiry_id in inquiry_ids]


def settle(tx: sa.Connection, proposal_id: UUID, *, is_right: bool, text: str = "") -> None:
    """If it is right, the debt gets `text`, or else the reply's own words."""
    settled = proposals.update().where(proposals.c.id == proposal_id, ~proposals.c.is_settled)
    row = tx.execute(settled.values(is_settled=True).returning(proposals)).first()
    if row is None:
        raise NotFound("There is no such proposal. Someone may have just settled it.")
    if is_right:
        debt_id = tx.scalar(sa.select(inquiries.c.debt).where(inquiries.c.id == _inquiry_of(tx, row.job_id)))
        if debt_id is None:
            raise Conflict("Its reply is on no single debt. Enter this on the debt itself.")
        change(tx, debt_id, DetailChanges(**{row.field: text or row.quote}))


def _inquiry_of(tx: sa.Connection, job_id: UUID) -> str | None:
    ids = set(tx.scalars(sa.select(bookings.c.inquiry_id).where(bookings.c.job_id == job_id, STANDS)))
    waiting = (
        sa.select(jobs.c.result)
        .join(reviews)
        .where(reviews.c.job_id == job_id, reviews.c.resolved_at.is_(None))
    )
    if not ids and (stored := tx.scalar(waiting)) and not is_only_a_guess(reading := Reading(**stored)):
        ids = {claim.inquiry_id for claim in reading.claims}
    return ids.pop() if len(ids) == 1 else None
