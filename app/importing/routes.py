"""The route that takes the inquiry list."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import IO, Annotated, Literal

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile

from app.api import bodies
from app.api.context import Ctx
from app.api.language import for_caller
from app.deliveries.outbox import Outbox
from app.errors import BadInput
from app.importing import inquiry_list
from app.importing.storing import ImportReport, import_inquiries
from app.spreadsheets import Format

router = APIRouter(tags=["ledger"])

_FILE = {"schema": {"type": "string", "format": "binary"}}
_LIST_BODY = {
    "required": True,
    "content": {
        "application/json": {"schema": {"type": "array", "items": {"$ref": "#/components/schemas/Inquiry"}}},
        **{form.media_type: _FILE for form in Format},
        "application/vnd.ms-excel": _FILE,
        "application/vnd.oasis.opendocument.spreadsheet": _FILE,
        "multipart/form-data": {"schema": {"type": "object", "properties": {"file": _FILE["schema"]}}},
    },
}


_NEXT_FAULT = re.compile(r"(?<=\.) (?=[a-z_]+ )")


class ImportQuery(BaseModel, extra="forbid"):  # A misspelt `dry_run` must not import.
    dry_run: bool = Field(False, description="Report what would happen, and store nothing.")
    column: list[str] = Field([], description="FIELD=HEADING, once for each column that is not recognised.")
    decimal: Literal["comma", "point"] | None = Field(None, description="Settles an amount such as 1.234.")
    dates: Literal["day-first", "month-first"] | None = Field(None, description="Settles 01/02/2026.")
    encoding: str | None = Field(None, description="For text that is not UTF-8, UTF-16 or Windows-1252.")
    sheet: str | None = Field(None, description="For a workbook with several lists.")


@router.post("/inquiries", openapi_extra={"requestBody": _LIST_BODY})
async def add_inquiries(ctx: Ctx, request: Request, query: Annotated[ImportQuery, Query()]) -> ImportReport:
    """Add inquiries, or overwrite those with the same `id`. The format is told by content."""
    columns = inquiry_list.mapping(query.column)
    options = inquiry_list.Options(columns, query.decimal, query.dates, query.encoding, query.sheet)

    def take_in(file: IO[bytes]) -> ImportReport:
        with inquiry_list.opened(file, options) as rows:
            return import_inquiries(
                ctx.db, Outbox(ctx.settings), rows, rows.layout, dry_run=query.dry_run, row_of=rows.row_of
            )

    bodies.allow(request, ctx.settings.max_upload_bytes)
    async with _uploaded(request) as file:
        report = await run_in_threadpool(take_in, file)
    if not report.dry_run:
        ctx.wake()
    for row in (*report.refused, *report.ignored_cells):
        row.reason = " ".join(
            _in_the_callers_words(request, fault) for fault in _NEXT_FAULT.split(row.reason)
        )
    return report


def _in_the_callers_words(request: Request, fault: str) -> str:
    """Most begin with the column's name, which stays."""
    column, _, rest = fault.partition(" ")
    whole = for_caller(request, fault)
    return whole if whole != fault or not rest else f"{column} {for_caller(request, rest)}"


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
