"""Replies that wait for a person."""

from datetime import datetime
from typing import Literal
from uuid import UUID

import sqlalchemy as sa
from pydantic import BaseModel
from uuid_utils.compat import uuid7

from app.api.paging import Page
from app.db import storable
from app.errors import NotFound
from app.ledger.bookings import Origin
from app.ledger.tables import reviews
from app.reading.model import Reading

ReviewStatus = Literal["open", "resolved"]


class Review(BaseModel):
    id: UUID
    job_id: UUID
    reading: Reading
    created_at: datetime
    resolution: Reading | None
    resolved_by: str | None
    resolved_at: datetime | None


def add(tx: sa.Connection, origin: Origin, reading: Reading) -> UUID:
    review_id = uuid7()
    mail = {
        "message_id": storable(origin.message_id),
        "dated": origin.dated,
        "received_at": origin.received_at,
    }
    tx.execute(
        reviews.insert(),
        {"id": review_id, "job_id": origin.job_id, "reading": reading.model_dump(mode="json"), **mail},
    )
    return review_id


def revise(tx: sa.Connection, review_id: UUID, reading: Reading) -> None:
    tx.execute(
        reviews.update().where(reviews.c.id == review_id).values(reading=reading.model_dump(mode="json"))
    )


def withdraw(tx: sa.Connection, review_id: UUID) -> None:
    tx.execute(reviews.delete().where(reviews.c.id == review_id))


def close(tx: sa.Connection, review_id: UUID, resolution: Reading, by: str) -> Review:
    decided = {
        "resolution": resolution.model_dump(mode="json"),
        "resolved_by": by,
        "resolved_at": sa.func.now(),
    }
    update = reviews.update().where(reviews.c.id == review_id).values(decided).returning(reviews)
    return Review(**tx.execute(update).mappings().one())


def lock_for_job(tx: sa.Connection, job_id: UUID) -> Review | None:
    row = tx.execute(reviews.select().where(reviews.c.job_id == job_id).with_for_update()).mappings().first()
    return Review(**row) if row else None


def get(tx: sa.Connection, review_id: UUID, *, lock: bool = False) -> tuple[Review, Origin]:
    query = reviews.select().where(reviews.c.id == review_id)
    row = tx.execute(query.with_for_update() if lock else query).mappings().first()
    if row is None:
        raise NotFound(f"There is no review {review_id}. A later reading may have settled its reply.")
    return Review(**row), Origin(row["job_id"], row["message_id"], row["dated"], row["received_at"])


def oldest(tx: sa.Connection, status: ReviewStatus, limit: int, cursor: UUID | None = None) -> Page[Review]:
    is_open = reviews.c.resolved_at.is_(None)
    query = reviews.select().where(is_open if status == "open" else ~is_open)
    query = (
        query.where(reviews.c.id > cursor if cursor else sa.true()).order_by(reviews.c.id).limit(limit + 1)
    )
    return Page[Review].of(
        [Review(**row) for row in tx.execute(query).mappings()], limit, lambda review: review.id
    )
