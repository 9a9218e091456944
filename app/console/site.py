"""The console, put together: its files, its pages behind the sign-in, and what an error looks like."""

from functools import partial
from pathlib import Path
from urllib.parse import quote, urlencode

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.responses import JSONResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles

from app.api.auth import signed_in
from app.api.errors import Faults
from app.console import (
    access,
    articles,
    batches,
    clients,
    desk,
    documents,
    jobs,
    letters,
    menu,
    office,
    problems,
    signin,
    tasks,
    today,
    uploads,
)
from app.console.language import language_of
from app.console.pages import render

PAGES: list[APIRouter] = [
    access.router,
    today.router,
    office.router,
    clients.router,
    letters.router,
    tasks.router,
    jobs.router,
    documents.router,
    articles.router,
    desk.router,
    batches.router,
    uploads.router,
]


def install(app: FastAPI) -> None:
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    app.include_router(signin.router, include_in_schema=False, dependencies=[Depends(_as_a_page)])
    for router in PAGES:
        guards = [Depends(_as_a_page), Depends(signed_in), Depends(menu.note_extras)]
        app.include_router(router, include_in_schema=False, dependencies=guards)


async def _as_a_page(request: Request) -> None:
    request.state.is_page = request.method == "GET" or request.scope["path"] == signin.PATH


def explain_problem(request: Request, status: int, detail: str, faults: Faults) -> Response | None:
    """An error as a person should see it, or None where a program is asking."""
    for_a_person = partial(problems.explained, language_of(request), detail, faults)
    is_astray = "route" not in request.scope and "text/html" in request.headers.get("accept", "")
    if not getattr(request.state, "is_page", is_astray):
        if not hasattr(request.state, "person"):
            return None
        return JSONResponse(for_a_person(), status)  # a page's script shows it
    if status == 401:
        wanted = f"{quote(request.scope['path'])}?{request.url.query}".removesuffix("?")
        return RedirectResponse(f"{signin.PATH}?{urlencode({'next': wanted}, safe='/')}", 303)
    if status == 403 and (person := getattr(request.state, "person", None)) and person.needs_second_factor:
        return RedirectResponse("/account", 303)
    said = "There is no page at this address." if is_astray else for_a_person()["detail"]
    return render(request, "problem.html", status=status, detail=said)
