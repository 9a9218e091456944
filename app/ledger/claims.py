"""What is owed now: for each inquiry, the entry that holds for the latest date, whenever it arrived."""

from collections.abc import Collection, Iterator
from datetime import date, datetime
from typing import Any
from uuid import UUID

import sqlalchemy as sa
from pydantic import AwareDatetime, BaseModel, Field

from app.api.paging import MAX_PAGE_SIZE, Page, walk
from app.db import Database
from app.ledger.bookings import LATEST_FIRST, STANDS
from app.ledger.tables import bookings, inquiries
from app.reading.model import SETTLEMENTS, Kind, Money
from app.spreadsheets import Format, Language


class Balance(BaseModel):
    inquiry_id: str
    client_name: str
    client_reference: str
    creditor_name: str
    creditor_reference: str
    total: Money | None = Field(description="Null where the creditor has only answered an offer.")
    currency: str | None
    principal: Money | None
    interest: Money | None
    costs: Money | None
    payments: Money | None
    iban: str | None
    as_of: date | None
    settlement: Kind | None = Field(description="The latest answer to an offer.")
    job_id: UUID | None = Field(description="The reply that the total came from.")
    bookings: int = Field(description="How many entries stand behind it.")
    changed_at: datetime
    version: int = Field(description="Rises with each entry.")
    debt: UUID | None = Field(
        description="The debt's `id` in the file. Of its inquiries the latest `as_of` counts."
    )


class Filter(BaseModel):
    inquiry_id: str | None = None
    client_reference: str | None = None
    creditor_name: str | None = None
    currency: str | None = None
    changed_since: AwareDatetime | None = None


_OWN = bookings.c.inquiry_id == inquiries.c.id
_COUNTS = _OWN & STANDS & inquiries.c.removed_at.is_(None)
_latest = bookings.select().where(_COUNTS).order_by(*LATEST_FIRST).limit(1).correlate(inquiries)
_balance = _latest.where(bookings.c.total.is_not(None)).lateral("balance")
_answer = _latest.where(bookings.c.kind.in_(SETTLEMENTS)).lateral("answer")
_entries = (
    sa.select(
        sa.func.count().label("bookings"),
        sa.func.max(bookings.c.booked_at).label("changed_at"),
        sa.func.max(bookings.c.id).label("version"),
    )
    .where(_OWN)
    .lateral("entries")
)
_BALANCES = (
    sa.select(
        inquiries.c.id.label("inquiry_id"),
        *inquiries.c["client_name", "client_reference", "creditor_name", "creditor_reference", "debt"],
        *_balance.c[
            "total", "currency", "principal", "interest", "costs", "payments", "iban", "as_of", "job_id"
        ],
        _answer.c.kind.label("settlement"),
        _entries,
    )
    .select_from(
        inquiries.outerjoin(_balance, sa.true()).outerjoin(_answer, sa.true()).join(_entries, sa.true())
    )
    .order_by(inquiries.c.id)
)
# Not EXISTS, which the planner may turn into a join that works out every balance for each page.
_HAS_A_BOOKING = (
    sa.select(bookings.c.id).where(_COUNTS).limit(1).correlate(inquiries).scalar_subquery().is_not(None)
)


def page(tx: sa.Connection, only: Filter, limit: int, cursor: str | None = None) -> Page[Balance]:
    query = _BALANCES.where(inquiries.c.id > (cursor or ""), _HAS_A_BOOKING)
    for name, value in only.model_dump(include=set(Filter.model_fields), exclude_none=True).items():
        query = query.where(*_conditions(name, value))
    found = [Balance(**row) for row in tx.execute(query.limit(limit + 1)).mappings()]
    return Page[Balance].of(found, limit, lambda balance: balance.inquiry_id)


def _conditions(name: str, value: object) -> Iterator[sa.ColumnElement[bool]]:
    """What a balance is filtered by is asked of the entries first, so that few balances are worked out."""
    entry = bookings.alias()
    has_an_entry = sa.exists().where(entry.c.inquiry_id == inquiries.c.id)
    if name == "changed_since":
        yield has_an_entry.where(entry.c.booked_at >= value)
        return
    if name == "currency":
        yield has_an_entry.where(entry.c.currency == value)
    yield _BALANCES.selected_columns[name] == value


def copies(tx: sa.Connection, inquiry_ids: Collection[str]) -> list[dict[str, Any]]:
    """For other systems, which must also hear of a balance whose entries have all been withdrawn."""
    rows = tx.execute(_BALANCES.where(inquiries.c.id.in_(inquiry_ids))).mappings()
    return [Balance(**row).model_dump(mode="json") for row in rows]


def every(db: Database, only: Filter) -> Iterator[Balance]:
    return walk(db, lambda connection, cursor: page(connection, only, MAX_PAGE_SIZE, cursor))


def export(db: Database, only: Filter, form: Format, language: Language = "en") -> Iterator[bytes]:
    rows = (vars(balance).values() for balance in every(db, only))
    return form.render(list(Balance.model_fields), rows, language)
