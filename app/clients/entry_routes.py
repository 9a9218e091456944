"""The API for what a caseworker books by hand."""

from typing import Annotated

from fastapi import APIRouter, Path

from app.api.auth import Caller
from app.api.context import Ctx
from app.clients import entries
from app.clients.entries import Entered, Entry
from app.deliveries.outbox import Outbox

router = APIRouter(tags=["ledger"])

BookingId = Annotated[int, Path(ge=0, lt=2**63)]


@router.post("/claims/{inquiry_id:path}/bookings")
def enter_booking(ctx: Ctx, by: Caller, inquiry_id: str, entry: Entry) -> Entered:
    """Book a figure, or an answer to an offer, that came by phone or in person."""
    with ctx.queueing() as tx:
        return entries.enter(tx, Outbox(ctx.settings), inquiry_id, entry, by)


@router.post("/bookings/{booking_id}/correct")
def correct_booking(ctx: Ctx, by: Caller, booking_id: BookingId, entry: Entry) -> Entered:
    """Put a new entry in its place. A field that is left out stays as it was, and null empties it."""
    with ctx.queueing() as tx:
        return entries.correct(tx, Outbox(ctx.settings), booking_id, entry, by)


@router.post("/bookings/{booking_id}/undo")
def undo_booking(ctx: Ctx, by: Caller, booking_id: BookingId) -> Entered:
    """A correction gives way to what it replaced. Any other entry is withdrawn."""
    with ctx.queueing() as tx:
        return entries.undo(tx, Outbox(ctx.settings), booking_id, by)
