"""Put a reading in the books. A reply may be read any number of times: it books once, and a person's
decision stands.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from uuid import UUID

import sqlalchemy as sa

from app.db import storable
from app.db.pipelines import pipelined
from app.ledger import amendments, bookings, inquiries, references, tasks, urgent_letters
from app.ledger.bookings import Booking, Origin
from app.reading.doubts import Doubt, doubted
from app.reading.model import Decision, Inquiry, ReadBy, Reading
from app.replies import copies
from app.replies.copies import Arrival
from app.reviews import layouts, reviews, trial

_PROPOSE = sa.text("""
    INSERT INTO detail_proposals (job_id, field, quote) VALUES (:job_id, :field, :quote)
    ON CONFLICT DO NOTHING
""")
_SETTLED = {"decision": Decision.BOOK, "reasons": [], "doubts": []}


@dataclass(frozen=True)
class Posted:
    """What came of a reading. `booked` and `review_id` hold only what is new."""

    origin: Origin
    reading: Reading
    booked: list[tuple[Inquiry, Booking]] = field(default_factory=list)
    review_id: UUID | None = None
    is_decided: bool = False  # `reading` is a person's, and the job keeps the one that they were shown.


class InquiryChanged(Exception):
    """An inquiry is no longer the one that the reply was matched to. Roll back, and read it again."""


def post(
    tx: sa.Connection,
    origin: Origin,
    arrival: Arrival,
    reading: Reading,
    candidates: Sequence[Inquiry],
    *,
    on_trial: bool = False,
    is_drawn: bool = False,
) -> Posted:
    """`candidates` are the inquiries as they stood. With `is_drawn`, a new booking gets a spot check."""
    claims = {claim.inquiry_id: claim for claim in reading.claims if claim.inquiry_id}
    with pipelined(tx):
        its_review = reviews.locked_for_job(tx, origin.job_id)
        current = inquiries.locked(tx, claims)
        its_entries = bookings.of_job(tx, origin.job_id)
        sales = amendments.handovers(tx, claims)
        ibans = {one: bookings.last_iban(tx, one) for one in claims if claims[one].iban}
        others = {one: bookings.of_the_debt(tx, one, but=origin.job_id) for one in claims}
    review, entries, locked = next(its_review, None), list(its_entries), {one.id: one for one in current}
    if _have_changed(locked, [one for one in candidates if one.id in claims]):
        raise InquiryChanged

    if review and review.resolution:
        return Posted(origin, review.resolution, is_decided=True)
    spot_check, review = (review, None) if review and review.is_spot_check else (None, review)

    earlier = bookings.standing(entries)
    is_overruled = any(entry.booked_by is None and entry not in earlier for entry in entries)
    is_asked_for = review is not None and review.is_asked_for
    if is_overruled:  # a person has corrected or undone it in the client's file
        if reading.urgent:
            urgent_letters.follow(tx, origin.job_id, reading)
        if review is None or is_asked_for:
            return Posted(origin, reading.model_copy(update=_SETTLED))
        if not earlier:
            return Posted(origin, review.reading)
    if earlier and not _books_the_same(reading, earlier):
        reading = doubted(reading, Doubt.READ_DIFFERENTLY)

    was_disputed = review is not None and Doubt.MODEL_DISAGREES.code in review.reading.doubts
    if was_disputed and reading.decision is not Decision.REVIEW and reading.read_by is not ReadBy.MODEL:
        reading = doubted(reading, Doubt.MODEL_DISAGREES)

    if on_trial and not earlier:
        reading = trial.held(reading)

    is_new = reading.decision is Decision.BOOK and not earlier
    # What lacks only confidence is confirmed with one key, and so must pass these checks too.
    locked = locked if is_new or (reading.passes_checks and not earlier) else {}
    # Whoever has sold a claim is owed nothing, and may well say so.
    if locked and amendments.has_handed_over(reading.sender, sales):
        reading = doubted(reading, Doubt.FORMER_HOLDER)
    # A new account to pay into is how invoice fraud begins.
    if any(known != claims[one].iban for one in locked for known in ibans.get(one, ())):
        reading = doubted(reading, Doubt.CHANGED_IBAN)

    compared = {
        one: copies.compare(tx, origin, arrival, reading, claims[one], list(others[one])) for one in locked
    }
    for doubt in {one for one in compared.values() if isinstance(one, Doubt)}:
        reading = doubted(reading, doubt)
    if reading.passes_checks and reading.decision is Decision.REVIEW and any(compared.values()):
        reading = doubted(reading, Doubt.IS_A_COPY)

    if is_new and reading.layout_id and not layouts.hold(tx, reading.layout_id):  # removed meanwhile
        reading = doubted(reading, Doubt.LOW_CONFIDENCE)

    if is_asked_for and is_new and not all(compared.values()):
        reading = doubted(reading, Doubt.REOPENED)

    if reading.decision is Decision.REVIEW:
        if spot_check:
            reviews.withdraw(tx, spot_check.id)
        if review is None:
            return Posted(origin, reading, review_id=reviews.add(tx, origin, reading))
        tasks.follow(tx, origin.job_id, reading)
        return Posted(origin, reading)

    if is_asked_for:
        tasks.follow(tx, origin.job_id, reading)
    elif review:
        reviews.withdraw(tx, review.id)
    wanted = [(one, reading.kind_of(claims[one.id]), claims[one.id]) for one in locked.values()]
    booked = [
        (inquiry, bookings.add(tx, origin, kind, claim))
        for inquiry, kind, claim in wanted
        if not compared[inquiry.id]
    ]
    if wanted and not booked:
        reading = reading.model_copy(update={"copy_of": compared[wanted[0][0].id]})
    if len(booked) == len(reading.claims) == 1:
        references.keep(tx, booked[0][0], origin.job_id, reading.references)
    if booked and reading.layout_id:
        layouts.note_use(tx, reading.layout_id, origin.job_id)
    if booked and is_drawn:
        reviews.add(tx, origin, reading, is_spot_check=True)
    return Posted(origin, reading, booked)


def propose_details(tx: sa.Connection, job_id: UUID, quotes: dict[str, str]) -> None:
    """A title or a security. What a person has settled is not proposed again."""
    for name, quote in quotes.items():
        tx.execute(_PROPOSE, {"job_id": job_id, "field": name, "quote": storable(quote)})


def _have_changed(stored: dict[str, Inquiry], matched: list[Inquiry]) -> bool:
    """By an import, an amendment or an erasure."""
    return any(one.id not in stored or vars(stored[one.id]).items() - vars(one).items() for one in matched)


def _books_the_same(reading: Reading, earlier: list[Booking]) -> bool:
    now = {(one.inquiry_id, bookings.gist(reading.kind_of(one), one.total)) for one in reading.claims}
    before = {(one.inquiry_id, bookings.gist(one.kind, one.total)) for one in earlier}
    return reading.decision is Decision.BOOK and now == before
