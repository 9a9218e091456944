"""The API for a user's own password and second factor. It takes a session, and no token."""

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from app.api import cookies
from app.api.accounts import second_factor, sessions, throttle, users
from app.api.accounts.second_factor import Offer, RecoveryCodes
from app.api.auth import SignedIn, visitor_of
from app.api.context import Ctx
from app.errors import Conflict

router = APIRouter(prefix="/account")


class PasswordChange(BaseModel, extra="forbid"):
    current: str = Field("", repr=False)
    password: str = Field(repr=False)


class Proof(BaseModel, extra="forbid"):
    current: str = Field(repr=False, description="The user's password.")


class Code(BaseModel, extra="forbid"):
    code: str = Field(repr=False, description="What the app shows for the new key.")


@router.post("/password")
def change_own_password(
    ctx: Ctx, person: SignedIn, change: PasswordChange, request: Request, response: Response
) -> users.User:
    """Ends every session of the user, and gives this browser a new one."""
    if person.has_password:
        sessions.require_own_password(ctx.db, person, change.current)
    visitor = visitor_of(request)
    with ctx.db.transaction() as tx:
        user = users.change(tx, person.id, password=change.password)
        throttle.remember(tx, person.id, person.name, visitor)
        secret = sessions.start(tx, person.id, gave_code=person.has_second_factor)
    cookies.SESSION.give(request, response, secret)
    cookies.BROWSER.give(request, response, visitor.browser)
    return user


@router.post("/second-factor")
def begin_second_factor(ctx: Ctx, person: SignedIn, proof: Proof, request: Request) -> Offer:
    """A key for an authenticator app. Nothing changes until a code confirms it."""
    if not person.has_password:
        raise Conflict("You have no password yet. Choose one first.")
    sessions.require_own_password(ctx.db, person, proof.current)
    offer = second_factor.new_offer(person.name)
    with ctx.db.transaction() as tx:
        sessions.keep_offered_key(tx, cookies.SESSION.read(request), offer.key)
    return offer


@router.post("/second-factor/confirm")
def confirm_second_factor(
    ctx: Ctx, person: SignedIn, given: Code, request: Request, response: Response
) -> RecoveryCodes:
    """Replaces any earlier factor, ends every session of the user, and gives this browser a new one."""
    with ctx.db.transaction() as tx:
        users.lock(tx)
        if not (key := sessions.offered_key(tx, cookies.SESSION.read(request))):
            raise Conflict("No key waits for its code. Reload the page, and begin again.")
        codes = second_factor.set_up(tx, person.id, key, given.code)
        users.sign_out_everywhere(tx, person.id)
        secret = sessions.start(tx, person.id, gave_code=True)
    cookies.SESSION.give(request, response, secret)
    return codes


@router.post("/second-factor/recovery-codes")
def renew_recovery_codes(ctx: Ctx, person: SignedIn, proof: Proof) -> RecoveryCodes:
    """The earlier ones stop working."""
    sessions.require_own_password(ctx.db, person, proof.current)
    with ctx.db.transaction() as tx:
        return second_factor.renew_recovery_codes(tx, person.id)


@router.post("/second-factor/remove")
def remove_second_factor(
    ctx: Ctx, person: SignedIn, proof: Proof, request: Request, response: Response
) -> users.User:
    """Ends every session of the user, and gives this browser a new one."""
    if ctx.settings.require_second_factor:
        raise Conflict("Your office requires a second factor. You can move it to another phone instead.")
    sessions.require_own_password(ctx.db, person, proof.current)
    with ctx.db.transaction() as tx:
        user = users.reset_second_factor(tx, person.id)
        secret = sessions.start(tx, person.id)
    cookies.SESSION.give(request, response, secret)
    return user
