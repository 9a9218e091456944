"""The ledger's API: inquiries in, claims out."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import IO, Annotated, Literal

from fastapi import APIRouter, Query, Request
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile

from app.api import bodies
from app.api.accounts import audit
from app.api.auth import Caller
from app.api.context import Ctx
from app.api.downloads import download
from app.api.paging import PAGE_SIZE, Limit, Page
from app.errors import BadInput, NotFound
from app.ledger import bookings, claims, inquiries, inquiry_list
from app.ledger.bookings import Booking
from app.ledger.claims import Balance
from app.ledger.importing import ImportReport, import_inquiries
from app.reading.model import Inquiry
from app.spreadsheets import Format, Language

router = APIRouter(tags=["ledger"])

_FILE = {"schema": {"type": "string", "format": "binary"}}
_LIST_BODY = {
    "required": True,
    "content": {
        "application/json": {"schema": {"type": "array", "items": {"$ref": "#/components/schemas/Inquiry"}}},
        **{form.media_type: _FILE for form in Format},
        "multipart/form-data": {"schema": {"type": "object", "properties": {"file": _FILE["schema"]}}},
    },
}


class ImportQuery(BaseModel, extra="forbid"):  # A misspelt `dry_run` must not import.
    dry_run: bool = Field(False, description="Report what would happen, and store nothing.")
    column: list[str] = Field([], description="FIELD=HEADING, once for each column that is not recognised.")
    decimal: Literal["comma", "point"] | None = Field(None, description="Settles an amount such as 1.234.")
    dates: Literal["day-first", "month-first"] | None = Field(None, description="Settles 01/02/2026.")
    encoding: str | None = Field(None, description="For text that is not UTF-8, UTF-16 or Windows-1252.")
    sheet: str | None = Field(None, description="For a workbook with several lists.")


class ClaimsQuery(claims.Filter):
    limit: Limit = PAGE_SIZE
    cursor: str | None = None
    format: Literal["json", "csv", "xlsx"] = "json"
    language: Language = Field("en", description="Of the Excel that will open the file.")


@router.post("/inquiries", openapi_extra={"requestBody": _LIST_BODY})
async def add_inquiries(ctx: Ctx, request: Request, query: Annotated[ImportQuery, Query()]) -> ImportReport:
    """Add inquiries, or overwrite those with the same `id`. The format is told by content."""
    columns = inquiry_list.mapping(query.column)
    options = inquiry_list.Options(columns, query.decimal, query.dates, query.encoding, query.sheet)

    def take_in(file: IO[bytes]) -> ImportReport:
        with inquiry_list.opened(file, options) as rows:
            return import_inquiries(ctx.db, rows, rows.layout, dry_run=query.dry_run, row_of=rows.row_of)

    bodies.allow(request, ctx.settings.max_upload_bytes)
    async with _uploaded(request) as file:
        report = await run_in_threadpool(take_in, file)
    if report.read_again and not report.dry_run:
        ctx.wake()
    return report


@asynccontextmanager
async def _uploaded(request: Request) -> AsyncIterator[IO[bytes]]:
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        async with bodies.spooled(request) as body:
            yield body
        return
    async with request.form(max_files=1, max_fields=10) as form:
        # A `dry_run` among the fields must not be passed over.
        if list(form) != ["file"] or not isinstance(upload := form["file"], UploadFile):
            raise BadInput(
                "Send the list as the form's only part, a file named `file`. Options go in the query."
            )
        yield upload.file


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
