"""Tell the office and its systems what is new in the books, through the outbox."""

from collections.abc import Collection, Iterable

import sqlalchemy as sa

from app.deliveries.outbox import Outbox
from app.ledger import bookings, claims
from app.ledger.bookings import Booking
from app.ledger.record_tables import debts
from app.ledger.tables import inquiries


def mirror(tx: sa.Connection, outbox: Outbox, entries: Iterable[Booking]) -> None:
    """Call it while the entries' inquiries are locked, so that versions rise in the order of commit."""
    for entry in entries if outbox.mirrors_bookings else ():
        event = "booking.corrected" if entry.replaces else "booking.created"
        [balance] = claims.copies(tx, [entry.inquiry_id])
        outbox.mirror(
            tx, event, entry.model_dump(mode="json", exclude={"evidence"}) | _own_keys(tx, entry), balance
        )


def _own_keys(tx: sa.Connection, entry: Booking) -> dict[str, object]:
    """What the office gave with the inquiry, to find it again in its own systems."""
    query = sa.select(inquiries.c.listed, debts.c.office_key).outerjoin_from(inquiries, debts)
    listed, office_key = tx.execute(query.where(inquiries.c.id == entry.inquiry_id)).one()
    return {name: (listed or {}).get(name) for name in ("ticket_id", "metadata")} | {"debt_id": office_key}


def refresh(tx: sa.Connection, outbox: Outbox, inquiry_ids: Collection[str]) -> None:
    """Bring the copies up to date with a change that booked nothing, such as a new holder."""
    if not (outbox.settings.mongodb_url and inquiry_ids):
        return
    booked = {entry.inquiry_id for entry in bookings.history(tx, *inquiry_ids)}
    for balance in claims.copies(tx, booked):
        outbox.copy(tx, balance, is_amended=True)
