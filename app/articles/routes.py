"""The API for articles and their publishers."""

from functools import lru_cache
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Depends, Header, Query
from pydantic import BaseModel

from app.api.auth import administrator
from app.api.context import Ctx
from app.api.paging import PAGE_SIZE, Limit, Page
from app.articles import accept, addresses, publishers, related, store
from app.articles.publishers import Publisher, Terms
from app.articles.related import Related
from app.articles.store import Article, Listed
from app.jobs.admin import control
from app.jobs.states import Status
from app.llm import embeddings

router = APIRouter(tags=["articles"])

Cursor = Annotated[int | None, Query(ge=0, lt=2**63)]

_embedder = lru_cache(maxsize=1)(embeddings.for_queries)


class Wanted(BaseModel):
    url: str


class Requested(BaseModel):
    job_id: UUID
    status: Status


@router.post("/articles")
def request_article(
    ctx: Ctx, wanted: Wanted, idempotency_key: Annotated[str | None, Header(max_length=200)] = None
) -> Requested:
    """Sent again with the same `Idempotency-Key`, a request counts once and gets the same job."""
    with ctx.queueing() as tx:
        job = accept.accept(tx, wanted.url, key=idempotency_key)
        status = Status.QUEUED if job.is_new else control.get(tx, job.job_id).status
    return Requested(job_id=job.job_id, status=status)


@router.get("/articles")
def list_articles(
    ctx: Ctx, domain: str | None = None, limit: Limit = PAGE_SIZE, cursor: Cursor = None
) -> Page[Listed]:
    """Newest first."""
    with ctx.db.statements() as connection:
        return store.page(connection, limit, cursor, domain and addresses.as_domain(domain))


@router.get("/articles/by-url")
def show_article(ctx: Ctx, url: str) -> Article:
    """As far as it has come. Looking does not count as a request."""
    with ctx.db.statements() as connection:
        return store.get(connection, addresses.normalise(url))


@router.get("/articles/related")
def find_related(
    ctx: Ctx,
    q: Annotated[str, Query(min_length=1, max_length=related.MAX_QUERY)],
    domain: str | None = None,
    limit: Annotated[int, Query(ge=1, le=50)] = 5,
) -> Related:
    return related.find(
        ctx.db, _embedder(ctx.settings), q, limit, addresses.as_domain(domain) if domain else None
    )


@router.get("/publishers")
def list_publishers(ctx: Ctx, limit: Limit = PAGE_SIZE, cursor: str | None = None) -> Page[Publisher]:
    with ctx.db.statements() as connection:
        return publishers.page(connection, limit, cursor)


@router.get("/publishers/{domain}")
def show_publisher(ctx: Ctx, domain: str) -> Publisher:
    with ctx.db.statements() as connection:
        return publishers.get(connection, addresses.as_domain(domain))


@router.put("/publishers/{domain}", dependencies=[Depends(administrator)])
def set_publisher(ctx: Ctx, domain: str, terms: Terms) -> Publisher:
    """What is left out goes back to its default. The publisher need not have been seen yet."""
    with ctx.db.transaction() as tx:
        return publishers.set_terms(tx, addresses.as_domain(domain), terms)
