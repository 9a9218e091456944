"""Put a reading in the books. A reply may be read any number of times: it books once, and a person's
decision stands.
"""

from dataclasses import dataclass, field
from uuid import UUID

import sqlalchemy as sa

from app.ledger import amendments, bookings, inquiries, reviews, trial
from app.ledger.bookings import SETTLEMENTS, Booking, Origin
from app.reading.doubts import Doubt, doubted
from app.reading.model import Decision, Inquiry, Reading, SecondOutcome

_SETTLED = {"decision": Decision.BOOK, "reasons": [], "doubts": []}


@dataclass(frozen=True)
class Posted:
    """What came of a reading. `booked` and `review_id` hold only what is new."""

    origin: Origin
    reading: Reading
    booked: list[tuple[Inquiry, Booking]] = field(default_factory=list)
    review_id: UUID | None = None


def post(tx: sa.Connection, origin: Origin, reading: Reading, *, on_trial: bool = False) -> Posted:
    review = reviews.for_job(tx, origin.job_id, lock=True)
    if review and review.resolution:
        return Posted(origin, review.resolution)

    entries = bookings.for_job(tx, origin.job_id)
    earlier = bookings.standing(entries)
    is_overruled = any(entry.booked_by is None and entry not in earlier for entry in entries)
    if is_overruled and not (review and earlier):  # a person has corrected or undone it in the client's file
        return Posted(origin, review.reading if review else reading.model_copy(update=_SETTLED))
    if earlier and not _books_the_same(reading, earlier):
        reading = doubted(reading, Doubt.READ_DIFFERENTLY)

    was_disputed = review is not None and Doubt.MODEL_DISAGREES.code in review.reading.doubts
    is_agreed = reading.second_reading is not None and reading.second_reading.outcome is SecondOutcome.AGREED
    if was_disputed and reading.decision is Decision.BOOK and not is_agreed:
        reading = doubted(reading, Doubt.MODEL_DISAGREES)

    if on_trial and not earlier:
        reading = trial.held(reading)

    claims = {claim.inquiry_id: claim for claim in reading.claims if claim.inquiry_id}
    is_new = reading.decision is Decision.BOOK and not earlier
    locked = inquiries.lock(tx, claims) if is_new else {}
    if is_new and len(locked) < len(claims):  # its client was erased while it was being read
        reading = doubted(reading, Doubt.NO_INQUIRY)
    # Whoever has sold a claim is owed nothing, and may well say so.
    if locked and amendments.has_handed_over(tx, reading.sender, locked):
        reading = doubted(reading, Doubt.FORMER_HOLDER)
    # A new account to pay into is how invoice fraud begins.
    if any(
        claims[one].iban and bookings.known_iban(tx, one) not in (None, claims[one].iban) for one in locked
    ):
        reading = doubted(reading, Doubt.CHANGED_IBAN)

    if reading.decision is Decision.REVIEW:
        if review is None:
            return Posted(origin, reading, review_id=reviews.add(tx, origin, reading))
        reviews.revise(tx, review.id, reading)
        return Posted(origin, reading)

    if review:
        reviews.withdraw(tx, review.id)
    booked = [
        (inquiry, bookings.add(tx, origin, reading.kind, claims[inquiry.id]))
        for inquiry in locked.values()
        if not bookings.is_booked_from_twin(tx, origin, reading.kind, claims[inquiry.id])
    ]
    return Posted(origin, reading, booked)


def _books_the_same(reading: Reading, earlier: list[Booking]) -> bool:
    has_total = reading.kind not in SETTLEMENTS
    now = {(claim.inquiry_id, reading.kind, claim.total if has_total else None) for claim in reading.claims}
    before = {(entry.inquiry_id, entry.kind, entry.total) for entry in earlier}
    return reading.decision is Decision.BOOK and now == before
