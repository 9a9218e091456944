"""Every call that may change something is recorded before it runs, so that no change can go unrecorded."""

import json
from contextlib import suppress

import structlog
from fastapi import Request
from sqlalchemy.exc import SQLAlchemyError
from starlette.concurrency import run_in_threadpool
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.api.accounts import audit
from app.db import Database
from app.logs import describe

_ENTRY = "sortroom.audit_entry"

log = structlog.get_logger()


def begin(db: Database, request: Request, who: str) -> None:
    """The action is the name of the route's function, and the object is what its path names."""
    about = "/".join(map(str, request.path_params.values())) or None
    with db.statements() as connection:
        request.scope[_ENTRY] = audit.record(connection, who, request.scope["route"].name, about)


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
            elif entry_id := scope.pop(_ENTRY, None):
                db = scope["app"].state.context.db
                await run_in_threadpool(_conclude, db, entry_id, status, message.get("body", b""))
            await send(message)

        await self._app(scope, receive, send_and_conclude)


def _conclude(db: Database, entry_id: int, status: int, body: bytes) -> None:
    try:
        with db.statements() as connection:
            audit.conclude(connection, entry_id, status, _id_in(body))
    except SQLAlchemyError as error:  # the change is made, and the caller must hear so
        log.warning("audit entry left without its outcome", entry_id=entry_id, error=describe(error))


def _id_in(body: bytes) -> str | None:
    with suppress(ValueError):
        match json.loads(body):
            case {"id": str(made)} | {"job_id": str(made)}:
                return made
    return None
