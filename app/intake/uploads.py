"""Hand in a mail or a letter through the API."""

from typing import IO, Any

from fastapi import APIRouter, Request
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile

from app.api import bodies
from app.api.context import Ctx
from app.errors import BadInput
from app.intake.files import accept_file
from app.replies.accept import Receipt

_FILE = {"type": "string", "format": "binary"}
_BODY: dict[str, Any] = {
    "required": True,
    "content": {
        "application/octet-stream": {"schema": _FILE},
        "multipart/form-data": {"schema": {"type": "object", "properties": {"file": _FILE}}},
    },
}

router = APIRouter(tags=["intake"])


@router.post("/replies", openapi_extra={"requestBody": _BODY})
async def add_reply(ctx: Ctx, request: Request, name: str = "") -> Receipt:
    """Any mail or letter, as the body or as the form's `file`. `name` is the file name to show."""

    async def take(file: IO[bytes], name: str) -> Receipt:
        receipt = await run_in_threadpool(accept_file, ctx.db, file, name)
        ctx.wake_replies()
        return receipt

    bodies.allow(request, ctx.settings.max_upload_bytes)
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        async with bodies.spooled(request) as body:
            return await take(body, name)
    async with request.form(max_files=1, max_fields=10) as form:
        if not isinstance(upload := form.get("file"), UploadFile):
            raise BadInput("The form has no file named `file`. Send one mail or letter under that name.")
        return await take(upload.file, name or upload.filename or "")
