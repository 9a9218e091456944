"""The one place that turns errors into HTTP. Every answer is `{"detail": "cause and remedy"}`."""

from collections.abc import Sequence
from typing import Any

import psycopg
import structlog
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from sqlalchemy.exc import DataError, SQLAlchemyError
from starlette.requests import ClientDisconnect

from app import db
from app.errors import (
    BadInput,
    Conflict,
    NotFound,
    SortroomError,
    TooLarge,
    Unauthorized,
    Unavailable,
    explain,
)
from app.logs import describe

_STATUS = {Unauthorized: 401, NotFound: 404, Conflict: 409, TooLarge: 413, BadInput: 422, Unavailable: 503}
# Zendesk sends again only if it is told to wait less than a minute.
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "30"}}

log = structlog.get_logger()


class Problem(BaseModel):
    detail: str


RESPONSES: dict[int | str, dict[str, Any]] = {status: {"model": Problem} for status in _STATUS.values()}


def _answer(error: SortroomError) -> JSONResponse:
    status = next((status for kind, status in _STATUS.items() if isinstance(error, kind)), 400)
    return JSONResponse({"detail": db.storable(str(error))}, status, _HEADERS.get(status))


def install(app: FastAPI) -> None:
    @app.exception_handler(SortroomError)
    async def ours(_: Request, error: SortroomError) -> JSONResponse:
        return _answer(error)

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> JSONResponse:
        faults: Sequence[Any] = error.errors()
        if faults[0]["loc"][0] == "path":
            return _answer(NotFound("Nothing has this id. Take one from the list."))
        return _answer(BadInput(explain(faults)))

    @app.exception_handler(SQLAlchemyError)
    @app.exception_handler(psycopg.Error)
    async def database(_: Request, error: Exception) -> JSONResponse:
        if isinstance(error, DataError):
            return _answer(BadInput("A value cannot be stored. Look for a NUL character or a huge number."))
        log.error("database error", error=describe(error))
        # Not 500, whatever the cause: after a 500 no sender tries again, and the reply is lost.
        return _answer(db.outage(error) or Unavailable("The database refused the request. Try again."))

    @app.exception_handler(ClientDisconnect)
    async def hung_up(_: Request, __: ClientDisconnect) -> JSONResponse:
        return _answer(BadInput("The body broke off. Send it again."))
