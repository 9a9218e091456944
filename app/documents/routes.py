"""The documents API. To cancel or retry a document, do so to its job."""

from datetime import datetime
from itertools import chain
from typing import Annotated, Literal
from uuid import UUID

from fastapi import APIRouter, Query, Request
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile

from app.api import bodies
from app.api.context import Ctx
from app.api.paging import PAGE_SIZE, Limit, Page
from app.documents import accept, exports, records, schemas, summary
from app.documents.records import Record, Which
from app.documents.summary import Coverage, Summary
from app.errors import BadInput
from app.jobs.admin import control
from app.jobs.states import Status
from app.jobs.store.family import Progress
from app.settings import MEGABYTE
from app.spreadsheets import Format, Language

router = APIRouter(tags=["documents"])

_LINES = "application/x-ndjson"
_FORM = {
    "type": "object",
    "required": ["file", "schema"],
    "properties": {
        "file": {"type": "string", "format": "binary"},
        "schema": {"type": "string", "description": "A JSON Schema for one record, as a field or a file."},
    },
}
_BODY = {"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": _FORM}}}}


class Submitted(BaseModel):
    job_id: UUID
    status: Status


class DocumentView(Summary, Coverage):
    job_id: UUID
    name: str
    note: str | None
    error: str | None
    progress: Progress | None
    emptied_at: datetime | None = Field(description="When its file was removed. It cannot run again.")


class Records(Coverage, Page[Record]):
    """A page of records, and whether the document may hold more than was found."""


@router.post("/documents", openapi_extra=_BODY)
async def submit_document(ctx: Ctx, request: Request) -> Submitted:
    # The form is parsed here, as FastAPI would read it before the credential is checked.
    accept.require_provider(ctx.settings)
    bodies.allow(request, ctx.settings.max_upload_bytes + MEGABYTE // 2)
    async with request.form(max_files=10, max_fields=10) as form:
        match form.getlist("file"), form.getlist("schema"):
            case [UploadFile() as file], [given]:
                source = given.encode() if isinstance(given, str) else await given.read(schemas.MAX_BYTES + 1)
            case _:
                raise BadInput(
                    "Send a multipart form with one `file` and one `schema`, the JSON Schema of a record: "
                    "curl -F file=@book.pdf -F schema=@schema.json"
                )
        schema = await run_in_threadpool(schemas.parse, schemas.decode(source))
        accept.check_size(ctx.settings, file.file, "The file")
        job = await run_in_threadpool(accept.accept, ctx.db, file.file, file.filename or "document", schema)
    ctx.wake()
    return Submitted(job_id=job.job_id, status=Status.QUEUED)


@router.get("/documents/{job_id}")
def show_document(ctx: Ctx, job_id: UUID) -> DocumentView:
    with ctx.db.statements() as connection:
        name = summary.request(connection, job_id)["name"]
        job, so_far = control.get(connection, job_id), summary.summarise(connection, job_id)
    state = job.model_dump(include={"note", "error", "progress", "emptied_at"})
    coverage = Coverage.given(job.status, so_far.gaps)
    return DocumentView(job_id=job_id, name=name, counts=so_far.counts, **state, **dict(coverage))


@router.get(
    "/documents/{job_id}/records",
    response_model=Records,
    responses={200: {"content": {form.media_type: {} for form in Format} | {_LINES: {}}}},
)
def list_records(
    ctx: Ctx,
    job_id: UUID,
    which: Which = "sound",
    format: Literal["json", "jsonl", "csv", "xlsx"] = "json",
    language: Annotated[Language, Query(description="Of the Excel that will open the file.")] = "en",
    limit: Limit = PAGE_SIZE,
    cursor: Annotated[int | None, Query(ge=0, lt=2**63)] = None,
) -> Records | StreamingResponse:
    """In the order of the text, from the parts that have finished. Only JSON is paged."""
    with ctx.db.statements() as connection:
        schema = schemas.parse(summary.request(connection, job_id)["schema"])
        if format == "json":
            coverage = summary.coverage(connection, job_id)
            return Records(**dict(coverage), **dict(records.page(connection, job_id, which, limit, cursor)))
    source = exports.Source.of(ctx.db, job_id, which)
    form = None if format == "jsonl" else Format(format)
    chunks = exports.as_table([source], schema, form, language) if form else exports.as_lines([source])
    return StreamingResponse(
        chain([next(chunks, b"")], chunks),  # Made now, while an error can become a status code.
        headers={
            "Content-Disposition": f'attachment; filename="{job_id}.{format}"',
            "Sortroom-Complete": str(
                source.coverage.is_complete
            ).lower(),  # A file may have no record to say it.
        },
        media_type=form.media_type if form else _LINES,
    )
