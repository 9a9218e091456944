"""The clients, each one's file and schedule, and what is left to follow up."""

from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Depends, Query, Request
from fastapi.responses import HTMLResponse

from app.api.auth import SignedIn, administrator
from app.api.context import Ctx
from app.api.paging import PAGE_SIZE
from app.clients import creditors, file, register, reminders
from app.clients.exports import gaps
from app.clients.exports.headings import translated
from app.console.language import language_of
from app.console.pages import render
from app.deliveries.outbox import Outbox
from app.ledger import tasks
from app.letters import authorities, store
from app.privacy import disclosure, erasure
from app.reading.model import BOOKABLE
from app.settings import LONGEST_DAYS

router = APIRouter(prefix="/clients")


@router.get("")
def every_client(
    request: Request, ctx: Ctx, q: Annotated[str, Query(max_length=200)] = "", cursor: str | None = None
) -> HTMLResponse:
    with ctx.db.statements() as connection:
        page = register.page(connection, q, PAGE_SIZE, cursor)
        return render(request, "clients.html", page=page, q=q, open_tasks=tasks.count(connection))


@router.get("/unanswered")
def unanswered(
    request: Request,
    ctx: Ctx,
    days: Annotated[int | None, Query(ge=0, le=LONGEST_DAYS)] = None,
    cursor: str | None = None,
) -> HTMLResponse:
    days = ctx.settings.reminder_after_days if days is None else days
    with ctx.db.statements() as connection:
        page = reminders.page(connection, days, PAGE_SIZE, cursor, zone=ctx.settings.zone)
        return render(request, "unanswered.html", page=page, days=days, open_tasks=tasks.count(connection))


@router.get("/creditors")
def address_book(
    request: Request, ctx: Ctx, q: Annotated[str, Query(max_length=200)] = "", cursor: UUID | None = None
) -> HTMLResponse:
    with ctx.db.statements() as connection:
        page = creditors.page(connection, q, PAGE_SIZE, cursor)
        return render(request, "creditors.html", page=page, q=q, open_tasks=tasks.count(connection))


@router.get("/mentions/{client:path}")
def mentions(request: Request, ctx: Ctx, person: SignedIn, client: str) -> HTMLResponse:
    with ctx.db.transaction() as tx:
        found = disclosure.mentions_of(tx, ctx.settings, client, person.name)
        return render(request, "mentions.html", whose=register.person(tx, client), mentions=found)


@router.get("/file/{client:path}")
def client_file(request: Request, ctx: Ctx, person: SignedIn, client: str) -> HTMLResponse:
    with ctx.db.transaction() as tx:
        return render(
            request,
            "file.html",
            file=file.open_as(tx, client, person.name),
            letters=store.of_client(tx, client),
            authority=authorities.current(tx, client),
        )


@router.get("/debt/{inquiry_id:path}")
def debt(request: Request, ctx: Ctx, person: SignedIn, inquiry_id: str) -> HTMLResponse:
    with ctx.db.transaction() as tx:
        found = file.open_as(tx, register.client_of(tx, inquiry_id), person.name)
    return render(request, "debt.html", file=found, debt=found.debt_of(inquiry_id), bookable=BOOKABLE)


@router.get("/schedule/{client:path}")
def schedule(request: Request, ctx: Ctx, person: SignedIn, client: str) -> HTMLResponse:
    with ctx.db.transaction() as tx:
        found = file.open_as(tx, client, person.name, "export_schedule")
    language = language_of(request).code
    lacking = [(one, translated(f"lacks_{one.what}", language)) for one in gaps.of(found)]
    return render(request, "schedule.html", file=found, gaps=lacking)


@router.get("/erase/{client:path}", dependencies=[Depends(administrator)])
def erase(request: Request, ctx: Ctx, person: SignedIn, client: str, counted: bool = False) -> HTMLResponse:
    """Counting searches all that is stored. So the page shows at once, and then asks for itself `counted`."""
    with ctx.db.transaction() as tx:
        if not counted:
            return render(request, "erase.html", file=file.load(tx, client), preview=None)
        found = file.open_as(tx, client, person.name, "preview_erasure")
        preview = erasure.erase(tx, Outbox(ctx.settings), client, dry_run=True)
    return render(request, "erase.html", file=found, preview=preview)
