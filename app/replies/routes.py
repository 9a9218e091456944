"""A reply's original, byte for byte and as it is shown."""

from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Path, Query, Response
from fastapi.responses import StreamingResponse

from app.api.auth import Caller
from app.api.context import Ctx
from app.api.downloads import download
from app.api.paging import Page
from app.errors import NotFound
from app.jobs.store import files
from app.replies import contents, facsimile, regrouping, reopening, search, stored
from app.replies.accept import Receipt
from app.replies.facsimile import Facsimile
from app.reviews.reviews import Review

router = APIRouter(tags=["replies"])


@router.get("/replies/{job_id}/original", response_class=StreamingResponse)
def download_original(ctx: Ctx, job_id: UUID, fetched: bool = False) -> StreamingResponse:
    """With `fetched`, a reply from Zendesk comes as a mail with its attachments, and not as JSON."""
    with ctx.db.statements() as connection:
        original = stored.original(connection, job_id)
    if original.is_removed:
        raise NotFound("The original has been removed. The booking keeps its figures and its quotes.")
    content = stored.chunks(ctx.db, job_id, fetched=fetched)
    return download(content, f"{job_id}{original.suffix(fetched=fetched)}", "application/octet-stream")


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


@router.delete("/replies/{job_id}/review", status_code=204)
def cancel_review(ctx: Ctx, job_id: UUID) -> None:
    """Drop a review that someone asked for. What the reply has booked stays as it is."""
    with ctx.db.transaction() as tx:
        reopening.cancel(tx, job_id)


@router.get("/replies/{job_id}/letters")
def list_letters(ctx: Ctx, job_id: UUID) -> contents.Contents:
    """Of a file that holds several, as each stands now."""
    with ctx.db.statements() as connection:
        return contents.of(connection, job_id)


@router.post("/replies/{job_id}/split")
def split_letter(ctx: Ctx, by: Caller, job_id: UUID, wanted: regrouping.Split) -> Receipt:
    """Make two letters of one, and read both. Answers with the job that lists them."""
    shown = facsimile.load(ctx.db, job_id)
    with ctx.queueing() as tx:
        file_id = regrouping.split(tx, job_id, wanted, shown, by)
    return Receipt(job_id=file_id, status="accepted")


@router.post("/replies/{job_id}/join")
def join_letter(ctx: Ctx, by: Caller, job_id: UUID, wanted: regrouping.Join | None = None) -> Receipt:
    """Make one letter of this and the one before it in its file, and read that."""
    with ctx.queueing() as tx:
        file_id = regrouping.join(tx, job_id, wanted or regrouping.Join(), by)
    return Receipt(job_id=file_id, status="accepted")


@router.get("/replies/{job_id}/images/{name}", response_class=Response)
def show_page(ctx: Ctx, job_id: UUID, name: Annotated[str, Path(pattern=r"^page-\d+-\d+$")]) -> Response:
    """A JPEG that we drew ourselves. Only replies that went to a person have them."""
    if jpeg := files.read(ctx.db, job_id, name):
        return Response(jpeg, media_type="image/jpeg")
    raise NotFound("There is no image of this page. Download the original.")


@router.get("/replies")
def search_replies(ctx: Ctx, wanted: Annotated[search.Search, Query()]) -> Page[search.Found]:
    """Every reply that has been read, ignored ones too, newest first."""
    with ctx.db.transaction() as tx:
        return search.find(tx, wanted)
