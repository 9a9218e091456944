"""The one place that turns errors into HTTP. Every answer is `{"detail": "cause and remedy"}`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import psycopg
import structlog
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from sqlalchemy.exc import DataError, SQLAlchemyError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from app import db
from app.api import headers
from app.errors import (
    BadInput,
    Conflict,
    Forbidden,
    NotFound,
    SortroomError,
    TooLarge,
    TooOften,
    Unauthorized,
    Unavailable,
    explain,
    full_disk,
)
from app.logs import describe

_STATUS = {
    Unauthorized: 401,
    Forbidden: 403,
    NotFound: 404,
    Conflict: 409,
    TooLarge: 413,
    BadInput: 422,
    TooOften: 429,
    Unavailable: 503,
}
# Zendesk sends again only if it is told to wait less than a minute.
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "30"}}

log = structlog.get_logger()

Faults = Sequence[Mapping[str, Any]]  # As Pydantic lists them.


class Problem(BaseModel):
    detail: str


RESPONSES: dict[int | str, dict[str, Any]] = {
    status: {"model": Problem} for status in (400, *_STATUS.values())
}


def install(app: FastAPI, to_people: Callable[[Request, int, str, Faults], Response | None]) -> None:
    """`to_people` answers in our place where a person is asking."""

    def say(
        request: Request, status: int, detail: str, more: Mapping[str, str] | None, faults: Faults = ()
    ) -> Response:
        return to_people(request, status, detail, faults) or JSONResponse({"detail": detail}, status, more)

    @app.exception_handler(SortroomError)
    async def answer(request: Request, error: SortroomError) -> Response:
        status = next((status for kind, status in _STATUS.items() if isinstance(error, kind)), 400)
        return say(request, status, db.storable(str(error)), _HEADERS.get(status))

    @app.exception_handler(HTTPException)
    async def from_the_framework(request: Request, error: HTTPException) -> Response:
        return say(request, error.status_code, error.detail, error.headers)

    @app.exception_handler(Exception)
    async def bug(request: Request, _: Exception) -> Response:
        response = say(request, 500, "Sortroom ran into a fault of its own. Its log says where.", None)
        response.headers.update(headers.for_answer_to(request))  # this answer passes no middleware
        return response

    @app.exception_handler(OSError)
    async def from_the_machine(request: Request, error: OSError) -> Response:
        if not (cause := full_disk(error)):
            raise error
        log.error("no room for an upload", error=describe(error))
        return await answer(request, cause)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        faults: Faults = error.errors()
        if faults[0]["loc"][0] == "path":
            return await answer(request, NotFound("Nothing has this id. Take one from the list."))
        return say(request, 422, db.storable(explain(faults)), None, faults)

    @app.exception_handler(SQLAlchemyError)
    @app.exception_handler(psycopg.Error)
    async def database(request: Request, error: Exception) -> Response:
        if isinstance(error, DataError | psycopg.DataError):
            return await answer(
                request, BadInput("A value cannot be stored. Look for a NUL character or a huge number.")
            )
        log.error("database error", error=describe(error))
        # Not 500, whatever the cause: after a 500 no sender tries again, and the reply is lost.
        return await answer(
            request, db.outage(error) or Unavailable("The database refused the request. Try again.")
        )

    @app.exception_handler(ClientDisconnect)
    async def hung_up(request: Request, _: ClientDisconnect) -> Response:
        return await answer(request, BadInput("The body broke off. Send it again."))
