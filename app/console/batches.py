"""The page of a file that holds several letters."""

from uuid import UUID

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from app.api.context import Ctx
from app.console.pages import render
from app.jobs.admin import control
from app.ledger import inquiries
from app.replies import contents

router = APIRouter()


@router.get("/mail/{job_id}/letters")
def letters(request: Request, ctx: Ctx, job_id: UUID) -> HTMLResponse:
    with ctx.db.statements() as connection:
        job, found = control.get(connection, job_id), contents.of(connection, job_id)
        named = {
            claim.inquiry_id or "" for one in found.letters if one.reading for claim in one.reading.claims
        }
        known = inquiries.by_id(connection, named)
    return render(request, "batch.html", job=job, inquiries=known, **vars(found))
