"""Who is calling, by API_TOKEN, a named token or a session, and whether they may."""

import hmac
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from starlette.concurrency import run_in_threadpool

from app.api import auditing, cookies
from app.api.accounts import sessions, tokens
from app.api.accounts.model import Person, Scope, allows
from app.api.accounts.throttle import Visitor
from app.api.context import Context, Ctx
from app.errors import Forbidden, Unauthorized

SAFE_METHODS = ("GET", "HEAD")
# Any other route takes `read` to look and `write` to change, and `admin` if it asks for an `Administrator`.
_NARROWER = {
    ("POST", "/api/v1/replies"): Scope.INTAKE,
    ("POST", "/api/v1/documents"): Scope.INTAKE,
    ("POST", "/api/v1/articles"): Scope.INTAKE,
    ("GET", "/metrics"): Scope.METRICS,
}
# All that is open to a user who lacks a second factor that the office requires.
_SETTING_UP = {
    "/account",
    "/api/v1/account/password",
    "/api/v1/account/second-factor",
    "/api/v1/account/second-factor/confirm",
    "/sign-out",
}

bearer = HTTPBearer(auto_error=False, description="A named token, or the value of `API_TOKEN`.")


@dataclass(frozen=True)
class Identity:
    name: str
    scopes: Sequence[Scope]
    is_person: bool = False

    def require(self, scope: Scope) -> None:
        if allows(self.scopes, scope):
            return
        if self.is_person:
            raise Forbidden("Only an administrator may do this. Ask one.")
        raise Forbidden(f"This token lacks the scope `{scope}`. Make one that has it.")


def is_same(given: str, expected: str) -> bool:
    return bool(expected) and hmac.compare_digest(given.encode(), expected.encode())


def visitor_of(request: Request) -> Visitor:
    return Visitor(request.client.host if request.client else "", cookies.BROWSER.kept_or_new(request))


async def token_holder(ctx: Context, credentials: HTTPAuthorizationCredentials | None) -> Identity:
    """API_TOKEN needs no database, and nor does turning away what does not look like a named token."""
    given = credentials.credentials if credentials else ""
    if ctx.settings.api_token and is_same(given, ctx.settings.api_token.get_secret_value()):
        return Identity("api", [Scope.ADMIN])
    if given.startswith(tokens.PREFIX):
        if token := await run_in_threadpool(tokens.use, ctx.db, given):
            return Identity(f"token:{token.name}", token.scopes)
        raise Unauthorized("The token is unknown or revoked. Make one with `sortroom tokens add`.")
    if ctx.settings.api_token is None:
        raise Unauthorized("API_TOKEN is not set on the server. Set it there, or send a named token.")
    raise Unauthorized("The token is missing or wrong. Send `Authorization: Bearer` and API_TOKEN.")


async def signed_in(ctx: Ctx, request: Request) -> Person:
    """Also kept as `request.state.person`."""
    person: Person | None = getattr(request.state, "person", None)
    if not person and (secret := cookies.SESSION.read(request)):
        # A page that refreshes itself says so, or an unattended screen would stay signed in.
        is_activity = request.headers.get("x-background") != "1"
        person = await run_in_threadpool(
            sessions.resume, ctx.db, ctx.settings, secret, is_activity=is_activity
        )
    if not person:
        raise Unauthorized("This is for a user who is signed in. Sign in, then try again.")
    request.state.person = person
    given = request.headers.get("x-csrf-token", "")
    if request.method not in SAFE_METHODS and not is_same(given, person.csrf_token):
        raise Forbidden("The X-CSRF-Token header is missing or out of date. Reload the page.")
    if person.needs_second_factor and request.scope["path"] not in _SETTING_UP:
        raise Forbidden("Your office requires a second factor. Set it up on your account's page.")
    return person


async def _identity(
    ctx: Ctx, request: Request, credentials: Annotated[HTTPAuthorizationCredentials | None, Depends(bearer)]
) -> Identity:
    if credentials or not cookies.SESSION.read(request):
        identity = await token_holder(ctx, credentials)
    else:
        person = await signed_in(ctx, request)
        identity = Identity(person.name, person.scopes, is_person=True)
    if request.method not in SAFE_METHODS:
        await auditing.begin(ctx.db, request, identity.name)
    return identity


async def caller(request: Request, identity: Annotated[Identity, Depends(_identity)]) -> str:
    """The name under which the caller's changes are recorded."""
    usual = Scope.READ if request.method in SAFE_METHODS else Scope.WRITE
    identity.require(_NARROWER.get((request.method, request.scope["path"]), usual))
    return identity.name


async def administrator(identity: Annotated[Identity, Depends(_identity)]) -> str:
    identity.require(Scope.ADMIN)
    return identity.name


Caller = Annotated[str, Depends(caller)]
Administrator = Annotated[str, Depends(administrator)]
SignedIn = Annotated[Person, Depends(signed_in)]
