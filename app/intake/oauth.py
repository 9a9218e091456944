"""Access tokens for the mailbox, by client credentials (Microsoft 365) or a refresh token (Gmail)."""

import re
import time
from http import HTTPStatus

import httpx2
from pydantic import BaseModel, Field, ValidationError

from app.errors import Unauthorized, Unavailable
from app.settings import Settings

TIMEOUT_SECONDS = 20
RENEW_AT = 0.8  # of a token's life


class _Grant(BaseModel):
    access_token: str = Field(min_length=1)
    expires_in: float = 300
    refresh_token: str | None = None


class Tokens:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        given = settings.imap_oauth_refresh_token
        self._refresh_token = given.get_secret_value() if given else None
        self._token = ""
        self._renew_at = 0.0

    def current(self) -> str:
        if not self._token or time.monotonic() >= self._renew_at:
            grant = self._ask()
            self._token, self._renew_at = grant.access_token, time.monotonic() + grant.expires_in * RENEW_AT
            if self._refresh_token and grant.refresh_token:
                self._refresh_token = grant.refresh_token
        return self._token

    def forget(self) -> None:
        self._token = ""

    def _ask(self) -> _Grant:
        settings, secret = self._settings, self._settings.imap_oauth_client_secret
        form = {
            "grant_type": "refresh_token" if self._refresh_token else "client_credentials",
            "refresh_token": self._refresh_token,
            "client_id": settings.imap_oauth_client_id,
            "client_secret": secret and secret.get_secret_value(),
            "scope": settings.imap_oauth_scope,
        }
        given = {name: value for name, value in form.items() if value}
        try:
            answer = httpx2.post(str(settings.imap_oauth_token_url), data=given, timeout=TIMEOUT_SECONDS)
        except httpx2.HTTPError as error:
            raise Unavailable(
                f"IMAP_OAUTH_TOKEN_URL does not answer ({type(error).__name__}). Check it, and the network."
            ) from None
        if answer.status_code in (HTTPStatus.BAD_REQUEST, HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            code = re.search(r'"error"\s*:\s*"([a-z_]{1,40})"', answer.text)
            raise Unauthorized(
                f"No token was granted for the mailbox ({code[1] if code else answer.status_code}). Check "
                "IMAP_OAUTH_CLIENT_ID and IMAP_OAUTH_SCOPE, and whether IMAP_OAUTH_CLIENT_SECRET or "
                "IMAP_OAUTH_REFRESH_TOKEN has expired."
            )
        try:
            return _Grant.model_validate_json(answer.content)
        except ValidationError:
            raise Unavailable(
                f"IMAP_OAUTH_TOKEN_URL answered {answer.status_code}, with no token. If that lasts, check it."
            ) from None
