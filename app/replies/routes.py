"""A reply's original, byte for byte and as it is shown."""

from pathlib import PurePath
from typing import Annotated
from uuid import UUID

import sqlalchemy as sa
from fastapi import APIRouter, Path, Response
from fastapi.responses import StreamingResponse

from app.api.context import Ctx
from app.errors import NotFound
from app.jobs import files
from app.jobs.tables import jobs
from app.ledger.reviews import Review
from app.replies import facsimile, reopening
from app.replies.accept import KIND, Source
from app.replies.facsimile import Facsimile

router = APIRouter(tags=["replies"])

_VIEWED = {
    ".pdf",
    ".jpg",
    ".jpeg",
    ".png",
    ".tif",
    ".tiff",
    ".heic",
    ".docx",
    ".xlsx",
    ".txt",
    ".eml",
    ".msg",
}


@router.get("/replies/{job_id}/original", response_class=StreamingResponse)
def download_original(ctx: Ctx, job_id: UUID, fetched: bool = False) -> StreamingResponse:
    """With `fetched`, a reply from Zendesk comes as a mail with its attachments, and not as JSON."""
    with ctx.db.statements() as connection:
        payload = connection.scalar(sa.select(jobs.c.payload).where(jobs.c.id == job_id, jobs.c.kind == KIND))
    if payload is None:
        raise NotFound(f"Job {job_id} is not a reply, and so has no original.")
    source, name = payload["source"], payload.get("name", "")
    from app.replies import originals  # loads the readers, which the webhooks do without

    is_json = source == Source.ZENDESK and not fetched
    suffix = ".json" if is_json else _safe_suffix(name) if source == Source.LETTER else ".eml"
    content = (originals.chunks if fetched else files.chunks)(ctx.db, job_id)
    # A stranger wrote it: no browser may show it as a page of ours.
    headers = {
        "Content-Disposition": f'attachment; filename="{job_id}{suffix}"',
        "X-Content-Type-Options": "nosniff",
    }
    return StreamingResponse(content, headers=headers, media_type="application/octet-stream")


@router.get("/replies/{job_id}/facsimile")
def show_facsimile(ctx: Ctx, job_id: UUID) -> Facsimile:
    """The reply's text by page, line and cell, with the evidence and every amount marked."""
    if found := facsimile.load(ctx.db, job_id):
        return found
    raise NotFound(f"Job {job_id} is not a reply that has been read.")


@router.post("/replies/{job_id}/review")
def reopen_reply(ctx: Ctx, job_id: UUID) -> Review:
    """Open a review of a reply that was booked or ignored with no person, so that one can correct it."""
    shown = facsimile.load(ctx.db, job_id)
    with ctx.db.transaction() as tx:
        return reopening.reopen(tx, job_id, shown)


@router.get("/replies/{job_id}/images/{name}", response_class=Response)
def show_page(ctx: Ctx, job_id: UUID, name: Annotated[str, Path(pattern=r"^page-\d+-\d+$")]) -> Response:
    """A JPEG that we drew ourselves. Only replies that went to a person have them."""
    if jpeg := files.read(ctx.db, job_id, name):
        return Response(jpeg, media_type="image/jpeg")
    raise NotFound("There is no image of this page. Download the original.")


def _safe_suffix(name: str) -> str:
    """Only one that opens in a viewer, never one that a double click would run."""
    suffix = PurePath(name).suffix.lower()
    return suffix if suffix in _VIEWED else ""
