"""Tell the office and its systems what is new in the books, through the outbox."""

from collections.abc import Collection, Iterable

import sqlalchemy as sa

from app.deliveries.outbox import Outbox, client_heading
from app.ledger import bookings, claims
from app.ledger.bookings import Booking
from app.ledger.posting import Posted


def announce(tx: sa.Connection, outbox: Outbox, posted: Posted) -> None:
    link = outbox.settings.link_to(posted.origin.job_id)
    for inquiry, entry in posted.booked:
        line = f"{inquiry.creditor_name}, inquiry {inquiry.id}: {entry.says}, as of {entry.as_of} ({link})"
        outbox.booked_by_itself(tx, client_heading(inquiry.client_name, inquiry.client_reference), line)
    if posted.review_id:
        outbox.review_waits(tx, " ".join(posted.reading.reasons), f"review {posted.review_id} ({link})")
    mirror(tx, outbox, (entry for _, entry in posted.booked))


def mirror(tx: sa.Connection, outbox: Outbox, entries: Iterable[Booking]) -> None:
    """Call it while the entries' inquiries are locked, so that versions rise in the order of commit."""
    for entry in entries if outbox.mirrors_bookings else ():
        event = "booking.corrected" if entry.replaces else "booking.created"
        [balance] = claims.copies(tx, [entry.inquiry_id])
        outbox.mirror(tx, event, entry.model_dump(mode="json", exclude={"evidence"}), balance)


def refresh(tx: sa.Connection, outbox: Outbox, inquiry_ids: Collection[str]) -> None:
    """Bring the copies up to date with a change that booked nothing, such as a new holder."""
    if not outbox.settings.mongodb_url:
        return
    booked = {entry.inquiry_id for entry in bookings.history(tx, *inquiry_ids)}
    for balance in claims.copies(tx, booked):
        outbox.copy(tx, balance, is_amended=True)
