"""The pages of articles: asking for one, searching them, reading one, and the publishers."""

from collections.abc import Sequence
from typing import Annotated

import sqlalchemy as sa
from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse

from app.api.context import Ctx
from app.articles import related, routes
from app.articles.store import Listed
from app.articles.tables import articles
from app.console.office import ROWS
from app.console.pages import render
from app.jobs.admin import control
from app.jobs.store.tables import jobs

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
    with ctx.db.statements() as connection:
        last_jobs, pauses = _last_jobs(connection, page.items if page else []), control.pauses(connection)
    return render(
        request,
        "articles.html",
        q=q,
        domain=domain,
        found=found,
        page=page,
        last_jobs=last_jobs,
        pauses=pauses,
    )


@router.get("/by-url")
def article_page(ctx: Ctx, request: Request, url: str) -> HTMLResponse:
    article = routes.show_article(ctx, url)
    with ctx.db.statements() as connection:
        job, pauses = _last_jobs(connection, [article]).get(article.id), control.pauses(connection)
    return render(request, "article.html", article=article, job=job, pauses=pauses)


@router.get("/publishers")
def publishers_page(ctx: Ctx, request: Request, cursor: str | None = None) -> HTMLResponse:
    return render(request, "publishers.html", page=routes.list_publishers(ctx, ROWS, cursor))


def _last_jobs(connection: sa.Connection, these: Sequence[Listed]) -> dict[int, sa.RowMapping]:
    """The job that last worked on each article. One that no worker has taken up yet has none."""
    query = sa.select(articles.c.id.label("article_id"), *jobs.c["id", "status", "error", "result"])
    query = query.join_from(articles, jobs, jobs.c.id == articles.c.worked_by)
    rows = connection.execute(query.where(articles.c.id.in_([one.id for one in these]))).mappings()
    return {row.article_id: row for row in rows}
