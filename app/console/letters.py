"""Drafts to read and release, letters to print, a client's plan, and the office's templates."""

from uuid import UUID

from fastapi import APIRouter, Depends, Request
from fastapi.responses import HTMLResponse

from app.api.accounts import audit
from app.api.auth import SignedIn, administrator
from app.api.context import Ctx
from app.clients import file
from app.console.pages import render
from app.ledger import tasks
from app.letters import copies, drafts, letterhead, store, templates
from app.letters.composing import Composer
from app.letters.model import MOST_AT_ONCE, State

router = APIRouter(prefix="/clients")


@router.get("/letters")
def outgoing(request: Request, ctx: Ctx) -> HTMLResponse:
    with ctx.db.statements() as connection:
        return render(
            request,
            "outgoing.html",
            drafts=store.page(connection, State.DRAFT, MOST_AT_ONCE),
            to_print=copies.to_print(connection),
            queued=store.count(connection, State.QUEUED),
            open_tasks=tasks.count(connection),
        )


@router.get("/letters/{client:path}")
def clients_letters(request: Request, ctx: Ctx, person: SignedIn, client: str) -> HTMLResponse:
    with ctx.db.transaction() as tx:
        composer = Composer(tx, ctx.settings, client)
        audit.record(tx, person.name, "list_letters", client)
        waiting = [one for one in composer.letters if one.state is State.DRAFT]
        outdated = {one.id for one in waiting} - drafts.current(tx, composer, waiting).keys()
        return render(
            request,
            "letters.html",
            file=composer.file,
            letters=composer.letters,
            drafts=waiting,
            outdated=outdated,
            to_print=copies.to_print(tx, client),
        )


@router.get("/letter/{letter_id}")
def letter(request: Request, ctx: Ctx, person: SignedIn, letter_id: UUID) -> HTMLResponse:
    with ctx.db.transaction() as tx:
        found = store.get(tx, letter_id)
        audit.record(tx, person.name, "open_letter", found.client)
    return render(request, "letter.html", letter=found)


@router.get("/plan/{client:path}")
def plan(request: Request, ctx: Ctx, person: SignedIn, client: str) -> HTMLResponse:
    with ctx.db.transaction() as tx:
        return render(request, "plan.html", file=file.open_as(tx, client, person.name, "open_plan"))


@router.get("/stationery", dependencies=[Depends(administrator)])
def stationery(request: Request, ctx: Ctx) -> HTMLResponse:
    with ctx.db.statements() as connection:
        head, every = letterhead.stored(connection), templates.every(connection)
    return render(
        request, "stationery.html", head=head, templates=every, office_name=ctx.settings.office_name
    )
