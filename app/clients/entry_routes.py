"""The API for what a caseworker books and ticks off by hand."""

from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Path
from pydantic import BaseModel

from app.api.auth import Caller
from app.api.context import Ctx
from app.api.paging import PAGE_SIZE, Limit, Page
from app.clients import entries
from app.clients.entries import Entry
from app.clients.fields import Text
from app.deliveries.outbox import Outbox
from app.ledger import tasks
from app.ledger.bookings import Booking
from app.ledger.tasks import Task

router = APIRouter(tags=["ledger"])

BookingId = Annotated[int, Path(ge=0, lt=2**63)]


class Closing(BaseModel, extra="forbid"):
    note: Text = ""


@router.post("/claims/{inquiry_id:path}/bookings")
def enter_booking(ctx: Ctx, by: Caller, inquiry_id: str, entry: Entry) -> Booking:
    """Book a figure, or an answer to an offer, that came by phone or in person."""
    with ctx.queueing() as tx:
        return entries.enter(tx, Outbox(ctx.settings), inquiry_id, entry, by)


@router.post("/bookings/{booking_id}/correct")
def correct_booking(ctx: Ctx, by: Caller, booking_id: BookingId, entry: Entry) -> Booking:
    """Put a new entry in its place. A field that is left out stays as it was, and null empties it."""
    with ctx.queueing() as tx:
        return entries.correct(tx, Outbox(ctx.settings), booking_id, entry, by)


@router.post("/bookings/{booking_id}/undo")
def undo_booking(ctx: Ctx, by: Caller, booking_id: BookingId) -> Booking:
    """A correction gives way to what it replaced. Any other entry is withdrawn."""
    with ctx.queueing() as tx:
        return entries.undo(tx, Outbox(ctx.settings), booking_id, by)


@router.get("/tasks")
def list_tasks(ctx: Ctx, limit: Limit = PAGE_SIZE, cursor: UUID | None = None) -> Page[Task]:
    """Questions, bounces, handed-over claims and counter-offers that nobody has closed, oldest first."""
    with ctx.db.statements() as connection:
        return tasks.page(connection, limit, cursor)


@router.post("/tasks/{task_id}/close")
def close_task(ctx: Ctx, by: Caller, task_id: UUID, closing: Closing | None = None) -> Task:
    with ctx.db.transaction() as tx:
        return tasks.close(tx, task_id, by, closing.note if closing else None)


@router.post("/tasks/{task_id}/reopen")
def reopen_task(ctx: Ctx, task_id: UUID) -> Task:
    with ctx.db.transaction() as tx:
        return tasks.reopen(tx, task_id)
