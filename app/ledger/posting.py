"""Put a reading in the books. A reply may be read any number of times: it books once, and a person's
decision stands.
"""

from dataclasses import dataclass, field
from uuid import UUID

import sqlalchemy as sa

from app.ledger import amendments, bookings, inquiries, layouts, reviews, trial
from app.ledger.bookings import Booking, Origin
from app.reading.doubts import Doubt, doubted
from app.reading.model import Decision, Inquiry, ReadBy, Reading

_SETTLED = {"decision": Decision.BOOK, "reasons": [], "doubts": []}


@dataclass(frozen=True)
class Posted:
    """What came of a reading. `booked` and `review_id` hold only what is new."""

    origin: Origin
    reading: Reading
    booked: list[tuple[Inquiry, Booking]] = field(default_factory=list)
    review_id: UUID | None = None


def post(
    tx: sa.Connection, origin: Origin, reading: Reading, *, on_trial: bool = False, is_drawn: bool = False
) -> Posted:
    """With `is_drawn`, a new booking gets a spot check."""
    review = reviews.for_job(tx, origin.job_id, lock=True)
    if review and review.resolution:
        return Posted(origin, review.resolution)
    spot_check, review = (review, None) if review and review.is_spot_check else (None, review)

    entries = bookings.for_job(tx, origin.job_id)
    earlier = bookings.standing(entries)
    is_overruled = any(entry.booked_by is None and entry not in earlier for entry in entries)
    if is_overruled and not (review and earlier):  # a person has corrected or undone it in the client's file
        return Posted(origin, review.reading if review else reading.model_copy(update=_SETTLED))
    if earlier and not _books_the_same(reading, earlier):
        reading = doubted(reading, Doubt.READ_DIFFERENTLY)

    was_disputed = review is not None and Doubt.MODEL_DISAGREES.code in review.reading.doubts
    if was_disputed and reading.decision is not Decision.REVIEW and reading.read_by is not ReadBy.MODEL:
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

    if is_new and reading.layout_id and not layouts.hold(tx, reading.layout_id):  # removed meanwhile
        reading = doubted(reading, Doubt.LOW_CONFIDENCE)

    if reading.decision is Decision.REVIEW:
        if spot_check:
            reviews.withdraw(tx, spot_check.id)
        if review is None:
            return Posted(origin, reading, review_id=reviews.add(tx, origin, reading))
        reviews.revise(tx, review.id, reading)
        return Posted(origin, reading)

    if review:
        reviews.withdraw(tx, review.id)
    wanted = [(one, reading.kind_of(claims[one.id]), claims[one.id]) for one in locked.values()]
    booked = [
        (inquiry, bookings.add(tx, origin, kind, claim))
        for inquiry, kind, claim in wanted
        if not bookings.is_booked_from_twin(tx, origin, kind, claim)
    ]
    if booked and reading.layout_id:
        layouts.note_use(tx, reading.layout_id, origin.job_id)
    if booked and is_drawn:
        reviews.add(tx, origin, reading, is_spot_check=True)
    return Posted(origin, reading, booked)


def _books_the_same(reading: Reading, earlier: list[Booking]) -> bool:
    now = {(one.inquiry_id, bookings.gist(reading.kind_of(one), one.total)) for one in reading.claims}
    before = {(one.inquiry_id, bookings.gist(one.kind, one.total)) for one in earlier}
    return reading.decision is Decision.BOOK and now == before
