"""The pages around the desk: the overview, the search and the uploads."""

from typing import Annotated, Literal
from uuid import UUID

from fastapi import APIRouter, Depends, Query, Request
from fastapi.responses import HTMLResponse

from app.api.auth import administrator
from app.api.context import Ctx
from app.console import charts
from app.console.pages import render
from app.reading.model import Kind
from app.replies import overview, search
from app.replies.accept import KIND
from app.replies.tables import Outcome

ROWS = 50

router = APIRouter()


@router.get("/overview", dependencies=[Depends(administrator)])
def overview_page(ctx: Ctx, request: Request) -> HTMLResponse:
    with ctx.db.statements() as connection:
        office = overview.overview(connection, ctx.settings)
    return render(request, "overview.html", office=office, chart=charts.stacked(office.days))


@router.get("/mail")
def search_page(
    ctx: Ctx,
    request: Request,
    q: Annotated[str, Query(max_length=200)] = "",
    outcome: Outcome | Literal[""] = "",
    kind: Kind | Literal[""] = "",
    cursor: UUID | None = None,
) -> HTMLResponse:
    asked = search.Search(q=q, outcome=outcome or None, kind=kind or None, limit=ROWS, cursor=cursor)
    with ctx.db.transaction() as tx:
        page, unread = search.find(tx, asked), sum(overview.queue(tx, KIND).values())
    return render(request, "search.html", asked=asked, page=page, unread=unread, outcomes=Outcome, kinds=Kind)


@router.get("/upload")
def upload_page(ctx: Ctx, request: Request) -> HTMLResponse:
    return render(request, "upload.html", limit_mb=ctx.settings.max_upload_mb)
