"""What a reply comes to now: its reading, with what people have decided, corrected or withdrawn since."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import JSONB

from app.jobs.store.tables import jobs
from app.ledger import bookings, tables
from app.ledger.bookings import DECISION_UNDONE, REGROUPED, Booking
from app.ledger.tables import reviews
from app.reading.model import BOOKABLE, Claim, Decision, Reading

_said = sa.func.coalesce(reviews.c.resolution, jobs.c.result, type_=JSONB)
_REPLIES = sa.select(
    jobs.c.id,
    _said.op("-", return_type=JSONB)(sa.literal_column("'body'")).label("said"),
    *reviews.c["created_at", "resolved_at", "is_spot_check", "was_right"],
).outerjoin_from(jobs, reviews)


@dataclass(frozen=True)
class Standing:
    reading: Reading
    outcome: Literal["booked", "decided", "waiting", "ignored"]
    booked_on: frozenset[str]


def of_replies(tx: sa.Connection, job_ids: Collection[UUID]) -> dict[UUID, Standing]:
    """Of those that have been read. The readings come without their bodies."""
    entries = entries_of(tx, job_ids)
    rows = tx.execute(_REPLIES.where(jobs.c.id.in_(job_ids), _said.has_key("decision")))
    return {row.id: _standing(Reading(**row.said), row, entries[row.id]) for row in rows}


def with_reading(tx: sa.Connection, job_id: UUID, reading: Reading) -> Standing:
    """For the worker, which has yet to store `reading`."""
    row = tx.execute(_REPLIES.where(jobs.c.id == job_id)).one()
    return _standing(reading, row, bookings.for_job(tx, job_id))


def _standing(reading: Reading, review: sa.Row[Any], entries: Sequence[Booking]) -> Standing:
    booked_on = frozenset(entry.inquiry_id for entry in bookings.standing(entries))
    if booked_on or (entries and reading.decision is Decision.BOOK):
        reading = as_booked(reading, entries)
    if review.created_at and not review.resolved_at and not review.is_spot_check:
        return Standing(reading, "waiting", booked_on)
    if (review.resolved_at and not review.was_right) or has_a_persons_word(entries):
        return Standing(reading, "decided", booked_on)
    return Standing(reading, "booked" if reading.decision is Decision.BOOK else "ignored", booked_on)


def entries_of(tx: sa.Connection, job_ids: Collection[UUID]) -> Mapping[UUID, list[Booking]]:
    """A job that has none gives an empty list."""
    found = defaultdict(list)
    for row in tx.execute(tables.bookings.select().where(tables.bookings.c.job_id.in_(job_ids))).mappings():
        found[row["job_id"]].append(Booking(**row))
    return found


def has_a_persons_word(entries: Sequence[Booking]) -> bool:
    """Of one reply's entries. A decision that was undone does not count."""
    undone = {entry.replaces for entry in entries if entry.why == DECISION_UNDONE}
    return any(
        entry.booked_by and entry.why not in (DECISION_UNDONE, REGROUPED) and entry.id not in undone
        for entry in entries
    )


def as_booked(reading: Reading, entries: Sequence[Booking]) -> Reading:
    """With those of the reply's entries that stand in the place of its claims."""
    standing = sorted(bookings.standing(entries), key=lambda entry: entry.inquiry_id)
    booked = [Claim(**one.model_dump(include=set(Claim.model_fields))) for one in standing]
    taken = {one.inquiry_id for one in booked}
    others = [
        one
        for one in reading.claims
        if reading.kind_of(one) not in BOOKABLE and one.inquiry_id and one.inquiry_id not in taken
    ]
    kind = booked[0].kind if len(booked) == 1 and not others else reading.kind
    decision = Decision.BOOK if booked else Decision.IGNORE
    return reading.model_copy(update={"claims": [*booked, *others], "kind": kind, "decision": decision})
