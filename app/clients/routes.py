"""The API of the client file. A reference may have slashes in it."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from app.api.accounts import audit
from app.api.auth import Caller
from app.api.context import Context, Ctx
from app.api.downloads import download
from app.api.paging import PAGE_SIZE, Limit, Page
from app.clients import casework, file, register, reminders
from app.clients.casework import Changes, Holder, NewDebt
from app.clients.exports import archive, gaps, schedule, sharing
from app.clients.exports.gaps import Gap
from app.clients.model import File
from app.clients.register import Client
from app.clients.reminders import Reminder
from app.deliveries.outbox import Outbox
from app.reading.model import Inquiry
from app.settings import LONGEST_DAYS
from app.spreadsheets import Format, Language

router = APIRouter(tags=["clients"])


class RemindersQuery(BaseModel):
    days: int | None = Field(None, ge=0, le=LONGEST_DAYS, description="By default, `REMINDER_AFTER_DAYS`.")
    client: str | None = None
    limit: Limit = PAGE_SIZE
    cursor: str | None = None
    format: Literal["json", "csv", "xlsx"] = "json"
    language: Language = "en"


@router.get("/clients")
def list_clients(
    ctx: Ctx,
    q: Annotated[str, Query(max_length=200, description="Any part of a name or a reference.")] = "",
    limit: Limit = PAGE_SIZE,
    cursor: str | None = None,
) -> Page[Client]:
    with ctx.db.statements() as connection:
        return register.page(connection, q, limit, cursor)


@router.get("/clients/{client:path}/schedule/gaps")
def list_schedule_gaps(ctx: Ctx, by: Caller, client: str) -> Page[Gap]:
    """What the court's schedule still lacks."""
    with ctx.db.transaction() as tx:
        return Page[Gap](items=gaps.of(file.open_as(tx, client, by)), next=None)


@router.get("/clients/{client:path}/schedule", response_class=StreamingResponse)
def export_schedule(
    ctx: Ctx,
    by: Caller,
    client: str,
    format: Literal["xlsx", "csv", "zip", "pdf"] = "xlsx",
    language: Language = "en",
) -> StreamingResponse:
    """`pdf` has the sheets for the court, `xlsx` those too, and `zip` the XLSX and the originals.

    `language` sets the headings, and a CSV's separators.
    """
    with ctx.db.transaction() as tx:
        found = sharing.file_to_send(tx, client, by, "export_schedule")
    name = f"schedule-{archive.slug(client)}.{format}"
    if format == "pdf":
        return download(schedule.for_the_court(found, language), name, "application/pdf")
    if format == "zip":
        return download(archive.with_schedule(ctx.db, found, language), name, archive.MEDIA_TYPE)
    return download(schedule.export(found, Format(format), language), name, Format(format).media_type)


@router.post("/clients/{client:path}/debts")
def add_debt(ctx: Ctx, by: Caller, client: str, debt: NewDebt) -> Inquiry:
    """A debt that is on no list. Replies find it as they find an imported inquiry."""
    with ctx.db.transaction() as tx:
        added = casework.add_debt(tx, Outbox(ctx.settings), client, debt, by)
    return _once_committed(ctx, added)


@router.get("/clients/{client:path}")
def open_client(ctx: Ctx, by: Caller, client: str) -> File:
    """Every debt with its history and tasks, the sums, and the tally. The audit log notes who looked."""
    with ctx.db.transaction() as tx:
        return file.open_as(tx, client, by)


@router.post("/claims/{inquiry_id:path}/handover")
def hand_over_claim(ctx: Ctx, by: Caller, inquiry_id: str, holder: Holder) -> Inquiry:
    """The claim was sold: the new holder takes the old one's place, and the task is closed."""
    with ctx.db.transaction() as tx:
        changed = casework.hand_over(tx, Outbox(ctx.settings), inquiry_id, holder, by)
    return _once_committed(ctx, changed)


@router.patch("/claims/{inquiry_id:path}")
def amend_claim(ctx: Ctx, by: Caller, inquiry_id: str, changes: Changes) -> Inquiry:
    """Name a representative, correct the creditor's details, or say which inquiries are one debt."""
    with ctx.db.transaction() as tx:
        changed = casework.amend(tx, Outbox(ctx.settings), inquiry_id, changes, by)
    return _once_committed(ctx, changed)


@router.get(
    "/reminders",
    response_model=Page[Reminder],
    responses={200: {"content": {form.media_type: {} for form in Format}}},
)
def list_reminders(
    ctx: Ctx, by: Caller, query: Annotated[RemindersQuery, Query()]
) -> Page[Reminder] | StreamingResponse:
    """Inquiries that are still unanswered. A file holds them all, not one page."""
    days = ctx.settings.reminder_after_days if query.days is None else query.days
    with ctx.db.statements() as connection:
        if query.format == "json":
            return reminders.page(
                connection, days, query.limit, query.cursor, client=query.client, zone=ctx.settings.zone
            )
        audit.record(connection, by, "export_reminders", query.client)
    form = Format(query.format)
    chunks = reminders.export(ctx.db, days, query.client, form, query.language, ctx.settings.zone)
    return download(chunks, f"reminders.{form}", form.media_type)


def _once_committed(ctx: Context, changed: Inquiry) -> Inquiry:
    with ctx.queueing() as tx:
        casework.read_again(tx)
    return changed
