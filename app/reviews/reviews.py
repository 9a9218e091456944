"""Replies that wait for a person. What a review proposes is its job's result, unless a person has corrected
the booking since.
"""

from collections.abc import Collection, Iterator, Mapping
from datetime import datetime, timedelta
from hashlib import sha256
from typing import Any, Literal
from uuid import UUID

import sqlalchemy as sa
from pydantic import BaseModel, Field, computed_field
from uuid_utils.compat import uuid7

from app.api.paging import Page
from app.db import storable
from app.db.pipelines import Statement
from app.errors import Conflict, NotFound
from app.jobs.store.tables import jobs
from app.ledger import tasks, urgent_letters
from app.ledger.bookings import Origin
from app.ledger.tables import reviews
from app.reading.doubts import Doubt, doubted
from app.reading.model import Decision, Kind, Reading
from app.reviews import standing

ReviewStatus = Literal["open", "postponed", "resolved", "spot_check"]

_STORED = (one for one in reviews.c if one is not reviews.c.reading)
_REVIEWS = sa.select(*_STORED, jobs.c.result).join_from(reviews, jobs)
_OF_A_JOB = _REVIEWS.where(reviews.c.job_id == sa.bindparam("job_id"))
_OF_A_JOB_LOCKED = Statement(_OF_A_JOB.with_for_update(of=reviews))
_IS_URGENT = urgent_letters.has_task(reviews.c.job_id)


class Review(BaseModel):
    id: UUID
    job_id: UUID
    reading: Reading
    created_at: datetime
    resolution: Reading | None
    resolved_by: str | None
    resolved_at: datetime | None
    postponed_until: datetime | None
    is_spot_check: bool = Field(False, description="The reply is booked, and was drawn to be checked.")
    is_asked_for: bool = Field(False, description="Someone asked for it, and so no later reading drops it.")
    may_be_cancelled: bool = Field(False, description="The reply waits for no other reason.")

    @computed_field(description="Changes with the proposal and its doubts.")  # type: ignore[prop-decorator]
    @property
    def version(self) -> str:
        shown = self.reading.model_dump_json(include={"kind", "claims", "doubts"})
        return sha256(shown.encode()).hexdigest()[:16]

    @property
    def is_open_spot_check(self) -> bool:
        return self.is_spot_check and not self.resolved_at


def _review(row: Mapping[Any, Any]) -> Review:
    reading = Reading(**row["result"])
    was_settled = reading.decision is not Decision.REVIEW and not row["is_spot_check"]
    if was_settled:
        reading = doubted(reading, Doubt[(row["asked_because"] or Doubt.REOPENED.code).upper()])
    is_asked_for = Doubt.REOPENED.code in (row["asked_because"], *reading.doubts)
    may_be_cancelled = is_asked_for and was_settled and not row["resolved_at"]
    return Review(**row, reading=reading, is_asked_for=is_asked_for, may_be_cancelled=may_be_cancelled)


def _fetch(tx: sa.Connection, query: sa.Executable) -> list[Review]:
    return _with_corrections(tx, [_review(row) for row in tx.execute(query).mappings()])


def _with_corrections(tx: sa.Connection, found: list[Review]) -> list[Review]:
    """To propose the figure that was read would bring it back over a person's correction."""
    waiting = {review.job_id: review for review in found if not review.resolved_at}
    for job_id, entries in standing.entries_of(tx, waiting).items() if waiting else ():
        if standing.has_a_persons_word(entries):
            read = waiting[job_id].reading
            corrected = standing.as_booked(read, entries)
            waiting[job_id].reading = corrected.model_copy(update={"decision": read.decision})
    return found


def add(
    tx: sa.Connection,
    origin: Origin,
    reading: Reading,
    *,
    is_spot_check: bool = False,
    asked_because: Doubt | None = None,
) -> UUID:
    """`reading` is the job's result, or will be by the end of this transaction."""
    review_id = uuid7()
    about = {
        "message_id": storable(origin.message_id),
        "dated": origin.dated,
        "received_at": origin.received_at,
        "is_spot_check": is_spot_check,
        "asked_because": asked_because and asked_because.code,
        "reading": reading.model_dump(mode="json"),
    }
    tx.execute(reviews.insert(), {"id": review_id, "job_id": origin.job_id, **about})
    tasks.follow(tx, origin.job_id, reading)
    return review_id


def withdraw(tx: sa.Connection, review_id: UUID) -> None:
    gone = reviews.delete().where(reviews.c.id == review_id).returning(reviews.c.job_id)
    tasks.follow(tx, tx.execute(gone).scalar_one(), None)


def close(
    tx: sa.Connection,
    review_id: UUID,
    resolution: Reading,
    by: str,
    *,
    passed_trial: bool | None = None,
    was_right: bool | None = None,
) -> Review:
    decided = {
        "resolution": resolution.model_dump(mode="json"),
        "resolved_by": by,
        "resolved_at": sa.func.now(),
    }
    return _change(tx, review_id, **decided, passed_trial=passed_trial, was_right=was_right)


def reopen(tx: sa.Connection, review_id: UUID) -> Review:
    undecided = ("resolution", "resolved_by", "resolved_at", "passed_trial", "was_right", "postponed_until")
    return _change(tx, review_id, **dict.fromkeys(undecided))


def postpone(tx: sa.Connection, review_id: UUID, hours: float) -> Review:
    open_one(tx, review_id)
    return _change(tx, review_id, postponed_until=sa.func.now() + timedelta(hours=hours))


def _change(tx: sa.Connection, review_id: UUID, **values: object) -> Review:
    tx.execute(reviews.update().where(reviews.c.id == review_id).values(**values))
    review, _ = get(tx, review_id)
    said = review.resolution or review.reading
    # To book the balance that a notice of sale gives is not yet to have named the buyer.
    proposal = review.reading
    sold = {one.inquiry_id for one in proposal.claims if proposal.kind_of(one) is Kind.HANDED_OVER}
    is_all_sold = proposal.kind is Kind.HANDED_OVER and len(sold) >= len(proposal.claims)
    claims = [
        one.model_copy(update={"kind": Kind.HANDED_OVER})
        if said.kind_of(one) is Kind.CLAIM_STATEMENT and (is_all_sold or one.inquiry_id in sold)
        else one
        for one in said.claims
    ]
    said = said.model_copy(update={"claims": claims})
    tasks.follow(tx, review.job_id, said)
    return review


def open_one(tx: sa.Connection, review_id: UUID) -> tuple[Review, Origin]:
    """Locked, so that of two people who decide at once the second is refused."""
    review, origin = get(tx, review_id, lock=True)
    if review.resolved_at:
        raise Conflict(f"This review was resolved by {review.resolved_by}. Go on to the next one.")
    return review, origin


def for_job(tx: sa.Connection, job_id: UUID, *, lock: bool = False) -> Review | None:
    if lock:
        _lock(tx, reviews.c.job_id == job_id)
    return next(iter(_fetch(tx, _REVIEWS.where(reviews.c.job_id == job_id))), None)


def by_id(tx: sa.Connection, ids: Collection[UUID]) -> list[Review]:
    """Oldest first."""
    return _fetch(tx, _REVIEWS.where(reviews.c.id.in_(ids)).order_by(reviews.c.id))


def _lock(tx: sa.Connection, which: sa.ColumnElement[bool]) -> None:
    """By itself, as only a later statement sees the result of a worker that held the lock."""
    tx.execute(sa.select(reviews.c.id).where(which).with_for_update())


def locked_for_job(tx: sa.Connection, job_id: UUID) -> Iterator[Review]:
    """One or none, for the pipeline of the job's own worker. It has the reading as that was stored."""
    return (_review(row) for row in _OF_A_JOB_LOCKED.send(tx, job_id=job_id))


def get(tx: sa.Connection, review_id: UUID, *, lock: bool = False) -> tuple[Review, Origin]:
    if lock:
        _lock(tx, reviews.c.id == review_id)
    row = tx.execute(_REVIEWS.where(reviews.c.id == review_id)).mappings().first()
    if row is None:
        raise NotFound(f"There is no review {review_id}. A later reading may have settled its reply.")
    [review] = _with_corrections(tx, [_review(row)])
    return review, Origin(row["job_id"], row["message_id"], row["dated"], row["received_at"])


def with_status(status: ReviewStatus) -> sa.ColumnElement[bool]:
    if status == "resolved":
        return reviews.c.resolved_at.is_not(None)
    # No postponing hides a deadline.
    is_put_off = sa.func.coalesce(reviews.c.postponed_until > sa.func.now(), False)
    is_postponed = is_put_off & ~urgent_letters.has_task(reviews.c.job_id, is_open=True)
    if status == "postponed":
        return reviews.c.resolved_at.is_(None) & is_postponed
    is_of_the_sort = reviews.c.is_spot_check if status == "spot_check" else ~reviews.c.is_spot_check
    return reviews.c.resolved_at.is_(None) & ~is_postponed & is_of_the_sort


def count(tx: sa.Connection, status: ReviewStatus) -> int:
    return tx.execute(sa.select(sa.func.count()).select_from(reviews).where(with_status(status))).scalar_one()


def count_urgent(tx: sa.Connection) -> int:
    """Those whose task is still open."""
    waits = with_status("open") & urgent_letters.has_task(reviews.c.job_id, is_open=True)
    return tx.execute(sa.select(sa.func.count()).select_from(reviews).where(waits)).scalar_one()


def page(tx: sa.Connection, status: ReviewStatus, limit: int, cursor: UUID | None = None) -> Page[Review]:
    """Urgent letters first, and then the oldest; but the resolved ones newest first.

    A letter keeps its place when its task is closed, so that a cursor keeps its meaning.
    """
    query = _REVIEWS.where(with_status(status)).limit(limit + 1)
    later = reviews.c.id > cursor if cursor else sa.true()
    if status == "resolved":
        queries = [query.where(reviews.c.id < cursor if cursor else sa.true()).order_by(reviews.c.id.desc())]
    elif cursor and not _is(tx, cursor, _IS_URGENT):
        queries = [query.where(~_IS_URGENT, later).order_by(reviews.c.id)]
    else:
        queries = [query.where(one).order_by(reviews.c.id) for one in (_IS_URGENT & later, ~_IS_URGENT)]
    found = [review for one in queries for review in _fetch(tx, one)]
    return Page[Review].of(found, limit, lambda review: review.id)


def following(tx: sa.Connection, status: ReviewStatus, after: UUID | None) -> UUID | None:
    """The next for the desk. An urgent letter comes first, unless the person is only leafing through."""
    if after and not _is(tx, after, with_status(status)):
        urgent = sa.select(reviews.c.id).where(with_status("open"), _IS_URGENT).order_by(reviews.c.id)
        if first := tx.scalar(urgent.limit(1)):
            return UUID(str(first))
    waiting = page(tx, status, 1, after).items or page(tx, status, 1).items
    return waiting[0].id if waiting else None


def _is(tx: sa.Connection, review_id: UUID, what: sa.ColumnElement[bool]) -> bool:
    return tx.scalar(sa.select(reviews.c.id).where(reviews.c.id == review_id, what)) is not None
