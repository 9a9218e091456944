"""A change that carries an Idempotency-Key is made at most once, and a repeat gets the first answer.

The key is claimed before the route runs, and the answer is stored after it has committed. A process that
dies in between leaves a key without an answer, and a repeat is then told that the outcome is unknown.
"""

import asyncio
import hashlib
import hmac
import json
from collections.abc import Awaitable, Callable
from datetime import timedelta
from functools import partial
from typing import Annotated

import structlog
from fastapi import FastAPI, Header, Request, Response
from fastapi.responses import JSONResponse
from python_multipart.multipart import parse_options_header
from sqlalchemy.exc import SQLAlchemyError
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.api import answers
from app.api.answers import Earlier
from app.api.auth import SAFE_METHODS, Caller
from app.api.context import Ctx
from app.db import Database
from app.errors import BadInput
from app.logs import describe
from app.settings import MEGABYTE

OUTCOME = "Idempotency-Outcome"
PATIENCE = timedelta(seconds=15)  # How long after its start a repeat waits for the first request.
LARGEST_ANSWER = MEGABYTE
# Routes with any other tag may take or give a secret. Neither their answer nor a hash of their body is
# stored. It lists the harmless ones, so that a new router is safe until someone has thought about it.
WITHOUT_SECRETS = frozenset({
    "articles", "clients", "documents", "intake", "jobs", "ledger", "letters", "plans", "privacy", "replies",
    "reviews",
})  # fmt: skip
_LOOK_EVERY_SECONDS = 0.1
_EXCHANGE = "sortroom.idempotency"

_DONE = "This was done already. Its answer was not kept, so look the result up."
_UNKNOWN = (
    "The first request with this Idempotency-Key is still running or broke off, so it may have taken effect. "
    "Ask again later, or look the result up before you send it with a new key."
)

log = structlog.get_logger()


class _Repeat(Exception):
    """Keeps the route from running."""

    def __init__(self, first: Earlier) -> None:
        self.first = first


class _BodyHash:
    """Leaves out a multipart form's boundary, which a client draws anew for each try."""

    def __init__(self, content_type: str) -> None:
        self._boundary = parse_options_header(content_type)[1].get(b"boundary", b"")
        self._hash, self._tail = hashlib.sha256(), b""

    def add(self, chunk: bytes) -> None:
        data = (self._tail + chunk).replace(self._boundary, b"")
        cut = max(len(data) - len(self._boundary), 0)  # A boundary may go on in the next chunk.
        self._hash.update(data[:cut])
        self._tail = data[cut:]

    def hex(self) -> str:
        whole = self._hash.copy()
        whole.update(self._tail)
        return whole.hexdigest()


class _Exchange:
    """One request with a key, and its answer."""

    def __init__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._scope, self._receive, self._send = scope, receive, send
        self._body = _BodyHash(Headers(scope=scope).get("content-type", ""))
        self._claimed: tuple[Database, bytes] | None = None
        self._start: Message | None = None
        self.has_the_body = False
        self.once_the_body_is_in: Callable[[], Awaitable[None]] | None = None

    async def claim(self, db: Database, by: str, key: str) -> None:
        may_keep = not WITHOUT_SECRETS.isdisjoint(self._scope["route"].tags)
        what = [self._scope["method"], self._scope["path"], self._scope["query_string"].hex()]
        what += [self._body.hex()] if may_keep else []
        request = hmac.digest(key.encode(), json.dumps(what).encode(), "sha256")
        digest = hashlib.sha256(json.dumps([by, key]).encode()).digest()
        while first := await run_in_threadpool(answers.claim, db, digest, request, may_keep=may_keep):
            if first.request != request:
                raise BadInput("This Idempotency-Key was used for another request. Give each its own.")
            if first.status or first.has_failed or first.age > PATIENCE:
                raise _Repeat(first)
            await asyncio.sleep(_LOOK_EVERY_SECONDS)
        self._claimed = db, digest

    async def receive(self) -> Message:
        message = await self._receive()
        if message["type"] == "http.request":
            self._body.add(message.get("body", b""))
            self.has_the_body = not message.get("more_body")
            if self.has_the_body and self.once_the_body_is_in:
                await self.once_the_body_is_in()
        return message

    async def send(self, message: Message) -> None:
        """The answer is stored before any of it is sent, since sending may fail."""
        if self._claimed and message["type"] == "http.response.start":
            self._start = message
            return
        if self._claimed and self._start:
            body = message.get("body", b"")
            can_be_kept = not message.get("more_body") and len(body) <= LARGEST_ANSWER
            await self.conclude(self._start["status"], body if can_be_kept else None)
            await self._send(self._start)
        await self._send(message)

    async def conclude(self, status: int, answer: bytes | None = None) -> None:
        claimed, self._claimed = self._claimed, None
        if claimed:
            try:
                await run_in_threadpool(answers.conclude, *claimed, status, answer)
            except SQLAlchemyError as error:  # the change is made, and the caller must hear so
                log.warning("idempotency key left without its answer", error=describe(error))


class _Exchanges:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_a_change = scope["type"] == "http" and scope["method"] not in SAFE_METHODS
        if not (is_a_change and "idempotency-key" in Headers(scope=scope)):
            return await self._app(scope, receive, send)
        exchange = scope[_EXCHANGE] = _Exchange(scope, receive, send)
        try:
            await self._app(scope, exchange.receive, exchange.send)
        except Exception:
            await exchange.conclude(500)
            raise


async def at_most_once(
    ctx: Ctx,
    request: Request,
    by: Caller,
    key: Annotated[
        str | None,
        Header(
            alias="Idempotency-Key",
            min_length=1,
            max_length=255,
            description="Makes a change safe to repeat for 24 hours. A GET needs none.",
        ),
    ] = None,
) -> None:
    exchange: _Exchange | None = request.scope.get(_EXCHANGE)
    if not (exchange and key):
        return
    claim = partial(exchange.claim, ctx.db, by, key)
    if "requestBody" in (request.scope["route"].openapi_extra or {}) and not exchange.has_the_body:
        # This route reads a file by itself. An upload that breaks off must not use up the key.
        exchange.once_the_body_is_in = claim
    else:
        await claim()


def install(app: FastAPI) -> None:
    """Before any other middleware: a repeat waits inside `receive`, which must not count as a stall."""
    app.add_middleware(_Exchanges)

    @app.exception_handler(_Repeat)
    async def answer_again(_: Request, repeat: _Repeat) -> Response:
        status, answer = repeat.first.status, repeat.first.answer
        if status is None:
            return JSONResponse({"detail": _UNKNOWN}, 409, {OUTCOME: "unknown"})
        if status == 204:
            return Response(None, status, {OUTCOME: "replayed"})
        if answer is None:
            return JSONResponse({"detail": _DONE}, 409, {OUTCOME: "done"})
        return Response(answer, status, {OUTCOME: "replayed"}, "application/json")
