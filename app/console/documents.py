"""The pages of large documents: handing one in, its progress, and its records."""

from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse

from app.api.context import Ctx
from app.console.office import ROWS
from app.console.pages import render
from app.documents import listing, records, routes, schemas, summary
from app.documents.records import Which
from app.jobs.admin import control

router = APIRouter()


@router.get("/documents")
def documents_page(ctx: Ctx, request: Request, cursor: UUID | None = None) -> HTMLResponse:
    page = listing.list_documents(ctx, ROWS, cursor)
    with ctx.db.statements() as connection:
        pauses = control.pauses(connection)
    has_model = ctx.settings.llm_provider != "none"
    return render(request, "documents.html", page=page, pauses=pauses, has_model=has_model)


@router.get("/documents/{job_id}")
def document_page(
    ctx: Ctx,
    request: Request,
    job_id: UUID,
    which: Which = "sound",
    cursor: Annotated[int | None, Query(ge=0, lt=2**63)] = None,
) -> HTMLResponse:
    document = routes.show_document(ctx, job_id)
    with ctx.db.statements() as connection:
        schema = schemas.parse(summary.request(connection, job_id)["schema"])
        page, pauses = records.page(connection, job_id, which, ROWS, cursor), control.pauses(connection)
    return render(
        request, "document.html", document=document, schema=schema, which=which, page=page, pauses=pauses
    )
