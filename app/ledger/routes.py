"""The ledger's API: the inquiries and their balances."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse
from pydantic import Field

from app.api.accounts import audit
from app.api.auth import Caller
from app.api.context import Ctx
from app.api.downloads import download
from app.api.paging import PAGE_SIZE, Limit, Page
from app.errors import NotFound
from app.ledger import bookings, claims, inquiries
from app.ledger.bookings import Booking
from app.ledger.claims import Balance
from app.reading.model import Inquiry
from app.spreadsheets import Format, Language

router = APIRouter(tags=["ledger"])


class ClaimsQuery(claims.Filter):
    limit: Limit = PAGE_SIZE
    cursor: str | None = None
    format: Literal["json", "csv", "xlsx"] = "json"
    language: Language = Field("en", description="Of the Excel that will open the file.")


@router.get("/inquiries")
def list_inquiries(
    ctx: Ctx, client_reference: str | None = None, limit: Limit = PAGE_SIZE, cursor: str | None = None
) -> Page[Inquiry]:
    with ctx.db.statements() as connection:
        return inquiries.page(connection, client_reference=client_reference, limit=limit, cursor=cursor)


@router.get("/inquiries/search")
def search_inquiries(ctx: Ctx, q: Annotated[str, Query(max_length=200)], limit: Limit = 8) -> list[Inquiry]:
    """By any part of an id, a name or a reference."""
    with ctx.db.statements() as connection:
        return inquiries.search(connection, q, limit)


@router.get(
    "/claims", response_model=Page[Balance], responses={200: {"content": {f.media_type: {} for f in Format}}}
)
def list_claims(
    ctx: Ctx, by: Caller, query: Annotated[ClaimsQuery, Query()]
) -> Page[Balance] | StreamingResponse:
    """The current balance of each inquiry that has a booking. A file holds all that match, not one page."""
    if query.format == "json":
        with ctx.db.statements() as connection:
            return claims.page(connection, query, query.limit, query.cursor)
    with ctx.db.statements() as connection:
        audit.record(connection, by, "export_claims", query.client_reference)
    form = Format(query.format)
    return download(claims.export(ctx.db, query, form, query.language), f"claims.{form}", form.media_type)


@router.get("/claims/{inquiry_id:path}/bookings")
def list_bookings(ctx: Ctx, inquiry_id: str) -> list[Booking]:
    """Every entry for one inquiry with its evidence, the latest first."""
    with ctx.db.statements() as connection:
        if not inquiries.by_id(connection, [inquiry_id]):
            raise NotFound(inquiries.NO_SUCH_INQUIRY)
        return bookings.history(connection, inquiry_id)
