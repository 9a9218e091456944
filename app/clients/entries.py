"""What a person books without a review: a figure from a phone call, a correction, an undoing."""

from datetime import date, datetime
from decimal import Decimal
from enum import StrEnum
from typing import Literal, NamedTuple

import sqlalchemy as sa
from pydantic import BaseModel, Field

from app.clients.fields import Words
from app.deliveries.outbox import Outbox
from app.errors import Conflict
from app.ledger import announcing, bookings, inquiries, tables
from app.ledger.bookings import DECISION_UNDONE, LATEST_FIRST, STANDS, UNDONE, Booking, Origin
from app.ledger.figures import completed, without_stale_parts
from app.reading.model import Claim, Inquiry, Kind, Money
from app.reviews import indexing, reviews, teaching

_FIGURES = {"total", "currency", "principal", "interest", "costs", "payments", "iban", "as_of"}


class Entry(BaseModel, extra="forbid"):
    kind: Literal["claim_statement", "no_claim", "settlement_accepted", "settlement_declined"] = (
        "claim_statement"
    )
    total: Money | None = None
    currency: str | None = Field(None, description="By default, the inquiry's.")
    principal: Money | None = None
    interest: Money | None = None
    costs: Money | None = None
    payments: Money | None = None
    iban: str | None = None
    as_of: date | None = Field(None, description="By default, today.")
    why: Words = Field(description="Where the figure comes from, or what was wrong.")


class Effect(StrEnum):
    BALANCE_CHANGED = "balance_changed"
    BALANCE_UNCHANGED = "balance_unchanged"
    NEWER_BALANCE_STANDS = "newer_balance_stands"


class Entered(Booking):
    effect: Effect = Field(description="On the debt's balance, over all of its inquiries.")


class _Balance(NamedTuple):
    booking_id: int | None = None
    total: Decimal | None = None
    currency: str | None = None


def enter(tx: sa.Connection, outbox: Outbox, inquiry_id: str, entry: Entry, by: str) -> Entered:
    inquiry, kind = inquiries.lock_one(tx, inquiry_id), Kind(entry.kind)
    claim = completed(kind, Claim(inquiry_id=inquiry_id, **entry.model_dump(include=_FIGURES)), inquiry)
    was, now = _balance(tx, inquiry_id), datetime.now(outbox.settings.zone)
    added = bookings.add(tx, None, kind, claim, by=by, why=entry.why, said_at=now)
    return _concluded(tx, outbox, added, was)


def correct(tx: sa.Connection, outbox: Outbox, booking_id: int, entry: Entry, by: str) -> Entered:
    """What `entry` leaves out stays as it was, with its quote."""
    wrong, origin, inquiry = _standing(tx, booking_id)
    kind = Kind(entry.kind if "kind" in entry.model_fields_set else str(wrong.kind))
    before = wrong.model_dump(include=_FIGURES if kind is wrong.kind else {"currency", "iban", "as_of"})
    given = entry.model_dump(include=_FIGURES, exclude_unset=True)
    claim = completed(kind, Claim(inquiry_id=inquiry.id, **before | given), inquiry)
    now = claim.model_dump(include=_FIGURES) | {"kind": kind}
    claim.evidence = [one for one in wrong.evidence if now.get(one.field) == vars(wrong).get(one.field)]
    was = _balance(tx, inquiry.id)
    corrected = bookings.add(
        tx,
        origin,
        kind,
        without_stale_parts(claim, wrong),
        by=by,
        why=entry.why,
        replaces=wrong.id,
        said_at=wrong.received_at,
    )
    teaching.corrected(tx, wrong, corrected, by)
    return _concluded(tx, outbox, corrected, was)


def undo(tx: sa.Connection, outbox: Outbox, booking_id: int, by: str) -> Entered:
    """A correction gives way to what it replaced. Any other entry is withdrawn."""
    entry, _, inquiry = _standing(tx, booking_id)
    history = {one.id: one for one in bookings.history(tx, inquiry.id)}
    was = _balance(tx, inquiry.id)
    reversal = bookings.reverse(tx, entry, by, UNDONE, back_to=_before(entry, history))
    teaching.corrected(tx, entry, reversal, by)
    return _concluded(tx, outbox, reversal, was)


def _before(entry: Booking, history: dict[int, Booking]) -> int | None:
    """Undoing twice goes further back, and does not bring the correction in again."""
    is_a_reversal = entry.why in (UNDONE, DECISION_UNDONE)
    if is_a_reversal and entry.replaces and (restored := _before(history[entry.replaces], history)):
        return _before(history[restored], history)
    return entry.replaces


def _standing(tx: sa.Connection, booking_id: int) -> tuple[Booking, Origin | None, Inquiry]:
    entry, origin = bookings.get(tx, booking_id)
    if entry.job_id:  # Before the inquiry, as a decision and a worker lock them.
        reviews.for_job(tx, entry.job_id, lock=True)
    inquiry = inquiries.lock_one(tx, entry.inquiry_id)
    if entry.kind is None or bookings.is_replaced(tx, entry):
        raise Conflict("This booking no longer stands. Reload the file, and take the one that does.")
    return entry, origin, inquiry


def _balance(tx: sa.Connection, inquiry_id: str) -> _Balance:
    """As the file shows it: the latest total on any inquiry of this one's debt."""
    letter, entry = tables.inquiries.c, tables.bookings.c
    debt = tx.scalar(sa.select(letter.debt).where(letter.id == inquiry_id))
    alike = sa.select(letter.id).where(letter.debt == debt, letter.removed_at.is_(None))
    ids = tx.scalars(alike).all() if debt else [inquiry_id]
    totals = sa.select(entry.id, entry.total, entry.currency).where(entry.total.is_not(None), STANDS)
    latest = tx.execute(totals.where(entry.inquiry_id.in_(ids)).order_by(*LATEST_FIRST).limit(1)).first()
    return _Balance(*latest or ())


def _concluded(tx: sa.Connection, outbox: Outbox, entry: Booking, was: _Balance) -> Entered:
    announcing.mirror(tx, outbox, [entry])
    if entry.job_id:
        indexing.follow(tx, entry.job_id)
    now = _balance(tx, entry.inquiry_id)
    if entry.total is not None and now.booking_id != entry.id:
        effect = Effect.NEWER_BALANCE_STANDS
    elif (now.total, now.currency) == (was.total, was.currency):
        effect = Effect.BALANCE_UNCHANGED
    else:
        effect = Effect.BALANCE_CHANGED
    return Entered(**vars(entry), effect=effect)
