"""What was sent to a provider, and what it cost."""

from datetime import date, datetime, timedelta
from typing import Annotated
from uuid import UUID

import sqlalchemy as sa
from fastapi import APIRouter, Query
from pydantic import BaseModel

from app.api.context import Ctx
from app.api.paging import PAGE_SIZE, Limit, Page
from app.jobs.store.tables import jobs
from app.llm.tables import llm_calls

router = APIRouter(prefix="/llm", tags=["models"])


class CallRecord(BaseModel):
    id: int
    job_id: UUID
    purpose: str
    provider: str
    host: str
    model: str
    images: int
    sent_at: datetime
    outcome: str | None
    input_tokens: int
    output_tokens: int


class DailyUsage(BaseModel):
    day: date
    model: str
    purpose: str
    calls: int
    input_tokens: int
    output_tokens: int


@router.get("/calls")
def list_calls(
    ctx: Ctx,
    job_id: UUID | None = None,
    limit: Limit = PAGE_SIZE,
    cursor: Annotated[int | None, Query(ge=0, lt=2**63)] = None,
) -> Page[CallRecord]:
    """Newest first. A document's id also gives the calls of its parts."""
    query = llm_calls.select().where(llm_calls.c.id < cursor if cursor else sa.true())
    if job_id:
        family = sa.select(jobs.c.id).where((jobs.c.id == job_id) | (jobs.c.parent_id == job_id))
        query = query.where(llm_calls.c.job_id.in_(family))
    with ctx.db.statements() as connection:
        rows = connection.execute(query.order_by(llm_calls.c.id.desc()).limit(limit + 1)).mappings()
        return Page[CallRecord].of([CallRecord(**row) for row in rows], limit, lambda call: call.id)


@router.get("/usage")
def daily_usage(ctx: Ctx, days: Annotated[int, Query(ge=1, le=366)] = 30) -> list[DailyUsage]:
    """Tokens by day (UTC), model and purpose."""
    groups = (sa.cast(llm_calls.c.sent_at, sa.Date).label("day"), llm_calls.c.model, llm_calls.c.purpose)
    sums = (sa.func.sum(llm_calls.c[name]).label(name) for name in ("input_tokens", "output_tokens"))
    query = sa.select(*groups, sa.func.count().label("calls"), *sums).group_by(*groups).order_by(*groups)
    with ctx.db.statements() as connection:
        rows = connection.execute(query.where(llm_calls.c.sent_at > sa.func.now() - timedelta(days=days)))
        return [DailyUsage(**row) for row in rows.mappings()]
