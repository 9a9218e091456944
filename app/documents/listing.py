"""The documents that were handed in."""

from datetime import datetime
from uuid import UUID

import sqlalchemy as sa
from fastapi import APIRouter
from pydantic import BaseModel, Field

from app.api.context import Ctx
from app.api.paging import PAGE_SIZE, Limit, Page
from app.documents.accept import KIND
from app.documents.summary import IsComplete
from app.jobs.admin import control
from app.jobs.states import Status
from app.jobs.store.family import Progress
from app.jobs.store.tables import jobs

router = APIRouter(tags=["documents"])


class Listed(BaseModel):
    job_id: UUID
    name: str
    status: Status
    is_complete: IsComplete
    created_at: datetime
    progress: Progress | None
    records: int | None = Field(description="The sound ones. Null until the document is finished.")


@router.get("/documents")
def list_documents(ctx: Ctx, limit: Limit = PAGE_SIZE, cursor: UUID | None = None) -> Page[Listed]:
    """Newest first."""
    has_no_gap = jobs.c.result["gaps"][0].astext.is_(None)
    query = sa.select(
        jobs.c.id.label("job_id"),
        jobs.c.payload["name"].astext.label("name"),
        jobs.c.result["counts"]["records"].label("records"),
        sa.and_(jobs.c.status == Status.COMPLETED, has_no_gap).label("is_complete"),
        *jobs.c["status", "created_at", "progress"],
    ).where(control.matching(KIND, None), jobs.c.id < cursor if cursor else sa.true())
    with ctx.db.statements() as connection:
        rows = connection.execute(query.order_by(jobs.c.id.desc()).limit(limit + 1)).mappings()
        return Page[Listed].of([Listed(**row) for row in rows], limit, lambda document: document.job_id)
