"""Who is calling the API."""

import hmac
from typing import Annotated

from fastapi import Depends
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from app.api.context import Ctx
from app.errors import Unauthorized
from app.settings import Settings

bearer = HTTPBearer(auto_error=False, description="The value of `API_TOKEN`.")


def check_token(settings: Settings, credentials: HTTPAuthorizationCredentials | None) -> None:
    if settings.api_token is None:
        raise Unauthorized("API_TOKEN is not set on the server, so every token is refused. Set it there.")
    given = credentials.credentials.encode() if credentials else b""
    if not hmac.compare_digest(given, settings.api_token.get_secret_value().encode()):
        raise Unauthorized("The token is missing or wrong. Send `Authorization: Bearer` and API_TOKEN.")


async def caller(
    ctx: Ctx, credentials: Annotated[HTTPAuthorizationCredentials | None, Depends(bearer)]
) -> str:
    """The name under which the caller's changes are recorded."""
    check_token(ctx.settings, credentials)
    return "api"


Caller = Annotated[str, Depends(caller)]
