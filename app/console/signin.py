"""The one page that is open to all, and the way out."""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

from fastapi import APIRouter, Depends, Form, Query, Request, Response
from fastapi.responses import RedirectResponse

from app.api import auth, cookies
from app.api.accounts import first_link, hashing, sessions
from app.api.context import Ctx
from app.console.pages import render
from app.errors import TooOften

PATH = "/sign-in"

# Threads of their own, so that a flood of attempts holds up nobody who is signed in.
_checking = ThreadPoolExecutor(2, thread_name_prefix="sign-in")

router = APIRouter()


async def _destination(wanted: Annotated[str, Query(alias="next")] = "/") -> str:
    """Only a path of ours. Browsers take `//host` and `/\\host` for another site, and drop tabs."""
    return wanted if re.fullmatch(r"/(?!/)[^\\\x00-\x20\x7f]*", wanted) else "/"


Destination = Annotated[str, Depends(_destination)]
Field = Annotated[str, Form()]


@router.get(PATH)
def show_form(ctx: Ctx, request: Request, then: Destination, link: str = "") -> Response:
    if not link:
        return _form(request, then)
    with ctx.db.transaction() as tx:
        secret = first_link.redeem(tx, link)
    if secret:
        return _enter(request, then, secret)
    if sessions.resume(ctx.db, ctx.settings, cookies.SESSION.read(request)):  # a second click on the link
        return RedirectResponse(then, 303)
    return _form(
        request, then, 403, "This link is used up or has expired. Start Sortroom again for a new one."
    )


@router.post(PATH)
async def sign_in(
    ctx: Ctx,
    request: Request,
    then: Destination,
    name: Field = "",
    password: Field = "",
    csrf_token: Field = "",
) -> Response:
    is_our_form = request.headers.get("sec-fetch-site", "same-origin") in ("same-origin", "none")
    if not (is_our_form and auth.is_same(csrf_token, cookies.SIGN_IN_FORM.read(request))):
        return _form(request, then, 403, "The form was out of date, or cookies are blocked. Try again.")
    try:
        secret = await asyncio.get_running_loop().run_in_executor(
            _checking, sessions.sign_in, ctx.db, name, password, auth.address_of(request)
        )
    except TooOften as error:
        return _form(request, then, 429, str(error), name)
    if not secret:
        return _form(request, then, 200, "The name or the password is wrong.", name)
    return _enter(request, then, secret)


@router.post("/sign-out", status_code=204, dependencies=[Depends(auth.caller), Depends(auth.signed_in)])
def sign_out(ctx: Ctx, request: Request, response: Response) -> None:
    with ctx.db.transaction() as tx:
        sessions.end(tx, cookies.SESSION.read(request))
    cookies.SESSION.take_back(request, response)


def _form(request: Request, then: str, status: int = 200, fault: str = "", name: str = "") -> Response:
    # The cookie is kept if there is one, so that a form in another tab goes on working.
    kept = cookies.SIGN_IN_FORM.read(request)
    token = kept if re.fullmatch(r"[\w-]{43}", kept, re.ASCII) else hashing.new_secret()
    page = render(request, "sign_in.html", status=status, then=then, fault=fault, name=name, token=token)
    cookies.SIGN_IN_FORM.give(request, page, token)
    return page


def _enter(request: Request, then: str, secret: str) -> Response:
    onward = RedirectResponse(then, 303)
    cookies.SESSION.give(request, onward, secret)
    return onward
