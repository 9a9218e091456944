"""Limits on what a request may send, enforced while it arrives."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from tempfile import SpooledTemporaryFile
from typing import IO

from fastapi import HTTPException, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.settings import MEGABYTE

# For the routes whose JSON is parsed in memory before their credential is looked at.
DEFAULT_LIMIT = MEGABYTE
# Parsed, `{},` takes thirty times its size. No real body has nearly so many brackets and commas.
MOST_MARKS = 30_000
_LIMIT, _IS_PARSED = "sortroom.body_limit", "sortroom.body_is_parsed"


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
