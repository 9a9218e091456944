"""The pages of articles: asking for one, searching them, reading one, and the publishers."""

from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse

from app.api.context import Ctx
from app.articles import related, routes
from app.console.office import ROWS
from app.console.pages import render

router = APIRouter(prefix="/articles")


@router.get("")
def articles_page(
    ctx: Ctx,
    request: Request,
    q: Annotated[str, Query(max_length=related.MAX_QUERY)] = "",
    domain: str | None = None,
    cursor: routes.Cursor = None,
) -> HTMLResponse:
    found = routes.find_related(ctx, q, domain, limit=10) if q.strip() else None
    page = None if found else routes.list_articles(ctx, domain, ROWS, cursor)
    return render(request, "articles.html", q=q, domain=domain, found=found, page=page)


@router.get("/by-url")
def article_page(ctx: Ctx, request: Request, url: str) -> HTMLResponse:
    return render(request, "article.html", article=routes.show_article(ctx, url))


@router.get("/publishers")
def publishers_page(ctx: Ctx, request: Request, cursor: str | None = None) -> HTMLResponse:
    return render(request, "publishers.html", page=routes.list_publishers(ctx, ROWS, cursor))
