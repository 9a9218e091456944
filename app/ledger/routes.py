"""The ledger's API: inquiries in, claims out, and the reviews between."""

from itertools import chain
from typing import Annotated, Literal
from uuid import UUID

from fastapi import APIRouter, Query, Request
from fastapi.responses import StreamingResponse
from starlette.concurrency import run_in_threadpool

from app.api import bodies
from app.api.auth import Caller
from app.api.context import Ctx
from app.api.paging import PAGE_SIZE, Limit, Page
from app.errors import NotFound
from app.ledger import bookings, claims, inquiries, inquiry_list, resolving, reviews
from app.ledger.bookings import Booking
from app.ledger.claims import Balance
from app.ledger.export import Format
from app.ledger.importing import ImportReport, import_inquiries
from app.ledger.resolving import Resolution
from app.ledger.reviews import Review, ReviewStatus
from app.reading.model import Inquiry

router = APIRouter(tags=["ledger"])

_FILE = {"schema": {"type": "string", "format": "binary"}}
_LIST_BODY = {
    "required": True,
    "content": {
        "application/json": {"schema": {"type": "array", "items": {"$ref": "#/components/schemas/Inquiry"}}},
        **{form.media_type: _FILE for form in Format},
    },
}


class ClaimsQuery(claims.Filter):
    limit: Limit = PAGE_SIZE
    cursor: str | None = None
    format: Literal["json", "csv", "xlsx"] = "json"


@router.post("/inquiries", openapi_extra={"requestBody": _LIST_BODY})
async def add_inquiries(ctx: Ctx, request: Request) -> ImportReport:
    """Add inquiries, or overwrite those with the same `id`. The format is told by content."""
    bodies.allow(request, ctx.settings.max_upload_bytes)
    async with bodies.spooled(request) as body:
        return await run_in_threadpool(import_inquiries, ctx.db, inquiry_list.read(body))


@router.get("/inquiries")
def list_inquiries(
    ctx: Ctx, client_reference: str | None = None, limit: Limit = PAGE_SIZE, cursor: str | None = None
) -> Page[Inquiry]:
    with ctx.db.statements() as connection:
        return inquiries.page(connection, client_reference=client_reference, limit=limit, cursor=cursor)


@router.get(
    "/claims", response_model=Page[Balance], responses={200: {"content": {f.media_type: {} for f in Format}}}
)
def list_claims(ctx: Ctx, query: Annotated[ClaimsQuery, Query()]) -> Page[Balance] | StreamingResponse:
    """The current balance of each inquiry that has a booking. A file holds all that match, not one page."""
    if query.format == "json":
        with ctx.db.statements() as connection:
            return claims.page(connection, query, query.limit, query.cursor)
    form = Format(query.format)
    chunks = claims.export(ctx.db, query, form)
    download = {"Content-Disposition": f'attachment; filename="claims.{form}"'}
    # The first chunk is made here, while an error can still become a status code.
    return StreamingResponse(chain([next(chunks)], chunks), headers=download, media_type=form.media_type)


@router.get("/claims/{inquiry_id:path}/bookings")
def list_bookings(ctx: Ctx, inquiry_id: str) -> list[Booking]:
    """Every entry for one inquiry with its evidence, the latest first."""
    with ctx.db.statements() as connection:
        if not inquiries.by_id(connection, [inquiry_id]):
            raise NotFound("There is no such inquiry. Take an id from the list of inquiries.")
        return bookings.history(connection, inquiry_id)


@router.get("/reviews")
def list_reviews(
    ctx: Ctx, status: ReviewStatus = "open", limit: Limit = PAGE_SIZE, cursor: UUID | None = None
) -> Page[Review]:
    """Oldest first."""
    with ctx.db.statements() as connection:
        return reviews.oldest(connection, status, limit, cursor)


@router.get("/reviews/{review_id}")
def show_review(ctx: Ctx, review_id: UUID) -> Review:
    with ctx.db.statements() as connection:
        return reviews.get(connection, review_id)[0]


@router.post("/reviews/{review_id}/resolve")
def resolve_review(ctx: Ctx, by: Caller, review_id: UUID, resolution: Resolution) -> Review:
    """Book or ignore a reply. The second person to try gets 409."""
    with ctx.queueing() as tx:
        return resolving.resolve(tx, review_id, resolution, by)
