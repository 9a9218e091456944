"""Limits on what a request may send, enforced while it arrives."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from fastapi import HTTPException, Request
from starlette.datastructures import UploadFile
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.errors import BadInput
from app.settings import MEGABYTE

# For the routes whose JSON is parsed in memory before their credential is looked at.
DEFAULT_LIMIT = MEGABYTE
# Parsed, `{},` takes thirty times its size. No real body has nearly so many brackets and commas.
MOST_MARKS = 30_000
_LIMIT, _IS_PARSED = "sortroom.body_limit", "sortroom.body_is_parsed"

_FILE = {"type": "string", "format": "binary"}
A_FILE: dict[str, Any] = {
    "required": True,
    "content": {
        "application/octet-stream": {"schema": _FILE},
        "multipart/form-data": {"schema": {"type": "object", "properties": {"file": _FILE}}},
    },
}


def _too_large(limit: int) -> HTTPException:
    remedy = "Send less at a time; for mail and files the limit is MAX_UPLOAD_MB."
    return HTTPException(413, f"The body is larger than {limit // MEGABYTE} MB. {remedy}")


class BodyLimit:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        received = marks = 0

        async def receive_within_limit() -> Message:
            nonlocal received, marks
            message = await receive()
            received += len(body := message.get("body", b""))
            if received > (limit := scope.get(_LIMIT, DEFAULT_LIMIT)):
                raise _too_large(limit)
            if scope.get(_IS_PARSED, True):
                marks += sum(map(body.count, b"{[,"))
                if marks > MOST_MARKS:
                    raise HTTPException(413, f"The body has more than {MOST_MARKS:,} items. Send fewer.")
            return message

        await self._app(scope, receive_within_limit, send)


def allow(request: Request, limit: int, *, is_parsed: bool = False) -> None:
    """Set this request's limit, and refuse at once a body that announces more.

    `is_parsed` is for JSON that will be held in memory whole, whose items are limited too.
    """
    request.scope[_LIMIT], request.scope[_IS_PARSED] = limit, is_parsed
    if int(request.headers.get("content-length", 0)) > limit:
        raise _too_large(limit)


@asynccontextmanager
async def spooled(request: Request) -> AsyncIterator[IO[bytes]]:
    """The body as a file, which is on disk if it is large."""
    with SpooledTemporaryFile(max_size=MEGABYTE) as file:
        async for chunk in request.stream():
            file.write(chunk)
        file.seek(0)
        yield file


@asynccontextmanager
async def one_file(request: Request) -> AsyncIterator[tuple[IO[bytes], str]]:
    """The form's `file` with its name, or else the body. `A_FILE` describes it."""
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        async with spooled(request) as body:
            yield body, ""
        return
    async with request.form(max_files=1, max_fields=10) as form:
        if not isinstance(upload := form.get("file"), UploadFile):
            raise BadInput("The form has no file named `file`. Send one mail or letter under that name.")
        yield upload.file, upload.filename or ""
