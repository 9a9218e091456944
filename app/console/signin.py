"""The one page that is open to all, and the way out."""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Form, Query, Request, Response
from fastapi.responses import RedirectResponse

from app.api import auth, cookies
from app.api.accounts import first_link, sessions
from app.api.context import Ctx
from app.console.pages import render
from app.errors import TooOften, Unauthorized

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
def show_form(ctx: Ctx, request: Request, then: Destination, link: str = "", step: str = "") -> Response:
    if not link:
        asks_code = step == "code" and sessions.awaits_code(ctx.db, cookies.SESSION.read(request))
        return _form(request, then, asks_code=asks_code)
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
    code: Field = "",
    csrf_token: Field = "",
) -> Response:
    """Takes the password, and in a second request the code."""
    is_our_form = request.headers.get("sec-fetch-site", "same-origin") in ("same-origin", "none")
    if not (is_our_form and auth.is_same(csrf_token, cookies.SIGN_IN_FORM.read(request))):
        return _form(request, then, 403, "The form was out of date, or cookies are blocked. Try again.")
    visitor = auth.visitor_of(request)
    if code:
        check = partial(sessions.give_code, ctx.db, cookies.SESSION.read(request), code, visitor)
    else:
        check = partial(sessions.sign_in, ctx.db, name, password, visitor)
    try:
        started = await asyncio.get_running_loop().run_in_executor(_checking, check)
    except TooOften as error:
        return _form(request, then, 429, str(error), name, asks_code=bool(code))
    except Unauthorized as error:
        return _form(request, then, 200, str(error))
    if not started and code:
        return _form(
            request, then, 200, "The code is wrong, or was used before. Wait for the next.", asks_code=True
        )
    if not started:
        return _form(request, then, 200, "The name or the password is wrong.", name)
    if started.awaits_code:
        then = f"{PATH}?{urlencode({'step': 'code', 'next': then}, safe='/')}"
    onward = _enter(request, then, started.secret)
    cookies.BROWSER.give(request, onward, visitor.browser)
    return onward


@router.post("/sign-out", status_code=204, dependencies=[Depends(auth.caller), Depends(auth.signed_in)])
def sign_out(ctx: Ctx, request: Request, response: Response) -> None:
    with ctx.db.transaction() as tx:
        sessions.end(tx, cookies.SESSION.read(request))
    cookies.SESSION.take_back(request, response)


def _form(
    request: Request,
    then: str,
    status: int = 200,
    fault: str = "",
    name: str = "",
    *,
    asks_code: bool = False,
) -> Response:
    token = cookies.SIGN_IN_FORM.kept_or_new(request)  # so that a form in another tab goes on working
    shown = {"then": then, "fault": fault, "name": name, "token": token, "asks_code": asks_code}
    page = render(request, "sign_in.html", status=status, **shown)
    cookies.SIGN_IN_FORM.give(request, page, token)
    return page


def _enter(request: Request, then: str, secret: str) -> Response:
    onward = RedirectResponse(then, 303)
    cookies.SESSION.give(request, onward, secret)
    return onward
