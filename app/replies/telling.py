"""Tell the office what came of a reply: by mail, on its ticket, and in its own systems."""

import sqlalchemy as sa

from app.deliveries import zendesk_note
from app.deliveries.outbox import Outbox, client_heading
from app.ledger import alerting, announcing
from app.ledger.bookings import Booking
from app.reading.model import Decision, Inquiry
from app.replies.posting import Posted


def tell(tx: sa.Connection, outbox: Outbox, posted: Posted, ticket_id: str | None) -> None:
    job_id = posted.origin.job_id
    link = outbox.settings.link_to(job_id)
    for inquiry, entry in posted.booked:
        line = f"{inquiry.creditor_name}, inquiry {inquiry.id}: {entry.in_words} ({link})"
        outbox.booked_by_itself(
            tx, client_heading(inquiry.client_name, inquiry.client_reference), line, job_id
        )
    if posted.reading.urgent:  # Its alert takes the place of the review's notice and note.
        alerting.letter_read(tx, outbox, job_id, posted.reading, ticket_id)
    elif posted.review_id:
        outbox.review_waits(
            tx, " ".join(posted.reading.reasons), f"review {posted.review_id} ({link})", job_id
        )
    announcing.mirror(tx, outbox, (entry for _, entry in posted.booked))
    if ticket_id and outbox.settings.has_zendesk:
        _note(tx, outbox, ticket_id, posted)


def _note(tx: sa.Connection, outbox: Outbox, ticket_id: str, posted: Posted) -> None:
    """Noise gets none: staff see it on the ticket, and have nothing to do about it."""
    job_id = posted.origin.job_id
    if posted.booked:
        entries = [_in_words(*booked) for booked in posted.booked]
        zendesk_note.booked(tx, outbox, ticket_id, job_id, entries)
    elif first := posted.reading.copy_of:
        zendesk_note.booked(
            tx, outbox, ticket_id, job_id, [f"It came before, as job {first}. Nothing is new."]
        )
    elif posted.reading.decision is Decision.REVIEW and not posted.reading.urgent:
        zendesk_note.waits(tx, outbox, ticket_id, job_id, posted.reading.reasons)


def _in_words(inquiry: Inquiry, entry: Booking) -> str:
    return f"Inquiry {inquiry.id}, {inquiry.creditor_name}: {entry.in_words}"
