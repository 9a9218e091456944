"""A reply's original, byte for byte."""

from uuid import UUID

from fastapi import APIRouter
from fastapi.responses import StreamingResponse

from app.api.context import Ctx
from app.errors import NotFound
from app.jobs import control, files
from app.replies.accept import KIND

router = APIRouter(tags=["replies"])


@router.get("/replies/{job_id}/original", response_class=StreamingResponse)
def download_original(ctx: Ctx, job_id: UUID) -> StreamingResponse:
    with ctx.db.statements() as connection:
        if control.get(connection, job_id).kind != KIND:
            raise NotFound(f"Job {job_id} is not a reply, and so has no original.")
    # A stranger wrote it: no browser may show it as a page of ours.
    headers = {"Content-Disposition": f'attachment; filename="{job_id}"', "X-Content-Type-Options": "nosniff"}
    return StreamingResponse(
        files.chunks(ctx.db, job_id), headers=headers, media_type="application/octet-stream"
    )
