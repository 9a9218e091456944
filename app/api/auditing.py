"""Every call that may change something is recorded before it runs, so that no change can go unrecorded."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa
import structlog
from fastapi import Request
from sqlalchemy.exc import SQLAlchemyError
from starlette.concurrency import run_in_threadpool
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.api.accounts import audit, changes
from app.db import Database
from app.logs import describe

_CALL = "sortroom.audited_call"

log = structlog.get_logger()


@dataclass(frozen=True)
class _Call:
    entry_id: int
    request: Request
    object_id: str | None
    body: bytes = field(repr=False)
    row_before: dict[str, Any] = field(repr=False)


async def begin(db: Database, request: Request, who: str) -> None:
    """The action is the name of the route's function, and the object is what its path names."""
    route, about = request.scope["route"], "/".join(map(str, request.path_params.values())) or None
    body = await request.body() if route.body_field else b""  # FastAPI has read it; an upload is left alone

    def record() -> _Call:
        with db.statements() as connection:
            entry_id = audit.record(connection, who, route.name, about)
            return _Call(entry_id, request, about, body, changes.watched_row(connection, route.name, about))

    request.scope[_CALL] = await run_in_threadpool(record)


class AuditOutcome:
    """Completes the entry that `begin` made, just before the caller has the answer."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        status = 0

        async def send_and_conclude(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
            elif call := scope.pop(_CALL, None):
                db = scope["app"].state.context.db
                await run_in_threadpool(_conclude, db, call, status, message.get("body", b""))
            await send(message)

        await self._app(scope, receive, send_and_conclude)


def _conclude(db: Database, call: _Call, status: int, answer: bytes) -> None:
    made = _id_in(answer)
    try:
        with db.statements() as connection:
            changed = _changes(connection, call, made) if status < 400 else ()
            audit.conclude(connection, call.entry_id, status, made, changed)
            if call.request.scope["route"].name == "erase_client" and call.object_id:
                audit.unname_a_repeat(connection, call.entry_id, call.object_id)
    except SQLAlchemyError as error:  # the change is made, and the caller must hear so
        log.warning("audit entry left without its outcome", entry_id=call.entry_id, error=describe(error))


def _changes(tx: sa.Connection, call: _Call, made: str | None) -> Iterable[changes.Change]:
    route = call.request.scope["route"]
    if route.name in changes.WATCHED:
        return changes.between(call.row_before, changes.watched_row(tx, route.name, call.object_id or made))
    in_body, in_query = (
        {parameter.alias: parameter.field_info.annotation for parameter in parameters}
        for parameters in (route.dependant.body_params, route.dependant.query_params)
    )
    return [
        *changes.chosen(in_body, _fields_in(call.body)),
        *changes.chosen(in_query, call.request.query_params),
    ]


def _id_in(answer: bytes) -> str | None:
    match _fields_in(answer):
        case {"id": str(made)} | {"job_id": str(made)}:
            return made
    return None


def _fields_in(body: bytes) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(fields := json.loads(body), dict):
            return fields
    return {}
