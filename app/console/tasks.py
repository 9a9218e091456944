"""The list of tasks, and the page on which one gets its date, owner and client."""

from typing import Annotated, Literal
from uuid import UUID

from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse

from app.api.auth import SignedIn
from app.api.context import Ctx
from app.api.paging import PAGE_SIZE
from app.clients import register
from app.console.pages import render
from app.ledger import tasks

SUGGESTED_CLIENTS = 8

router = APIRouter(prefix="/clients/tasks")


@router.get("")
def open_tasks(
    request: Request,
    ctx: Ctx,
    person: SignedIn,
    show: Literal["open", "mine", "closed"] = "open",
    cursor: UUID | None = None,
) -> HTMLResponse:
    owner = person.name if show == "mine" else None
    with ctx.db.statements() as connection:
        page = tasks.page(connection, PAGE_SIZE, cursor, owner=owner, closed=show == "closed")
        return render(request, "tasks.html", page=page, shown=show, open_tasks=tasks.count(connection))


@router.get("/{task_id}")
def task(
    request: Request, ctx: Ctx, task_id: UUID, q: Annotated[str, Query(max_length=200)] = ""
) -> HTMLResponse:
    with ctx.db.statements() as connection:
        found = tasks.get(connection, task_id)
        clients = register.page(connection, q, SUGGESTED_CLIENTS).items if q.strip() else []
    return render(request, "task.html", task=found, q=q, clients=clients, region=ctx.settings.holiday_region)
