"""The jobs API."""

from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Depends
from pydantic import AwareDatetime, BaseModel, Field

from app.api.auth import Administrator, Caller, administrator
from app.api.context import Ctx
from app.api.paging import PAGE_SIZE, Limit, Page
from app.jobs.admin import control, lanes
from app.jobs.admin.control import JobView, Pause, WorkerView
from app.jobs.admin.lanes import LaneView
from app.jobs.states import Status

router = APIRouter(tags=["jobs"])


class Retried(BaseModel):
    retried: int


class Place(BaseModel, extra="forbid"):
    priority: Annotated[int, Field(ge=-1000, le=1000, description="Lower runs first.")] | None = None
    scheduled_at: AwareDatetime | None = None


@router.get("/jobs")
def list_jobs(
    ctx: Ctx,
    kind: str | None = None,
    status: Status | None = None,
    limit: Limit = PAGE_SIZE,
    cursor: UUID | None = None,
) -> Page[JobView]:
    """Newest first."""
    with ctx.db.statements() as connection:
        return control.newest(connection, kind=kind, status=status, limit=limit, cursor=cursor)


@router.get("/jobs/{job_id}")
def show_job(ctx: Ctx, job_id: UUID) -> JobView:
    with ctx.db.statements() as connection:
        return control.get(connection, job_id)


@router.post("/jobs/retry")
def retry_jobs(
    ctx: Ctx, by: Administrator, kind: str | None = None, status: Status = Status.FAILED
) -> Retried:
    """Retry every job that matches."""
    with ctx.queueing() as tx:
        return Retried(retried=control.retry_all(tx, by, kind=kind, status=status))


@router.post("/jobs/{job_id}/retry")
def retry_job(ctx: Ctx, by: Caller, job_id: UUID) -> JobView:
    """Run a finished job again, or a scheduled one now. A reply is read again, and never booked twice."""
    with ctx.queueing() as tx:
        return control.retry(tx, job_id, by)


@router.post("/jobs/{job_id}/cancel")
def cancel_job(ctx: Ctx, by: Administrator, job_id: UUID) -> JobView:
    with ctx.db.transaction() as tx:
        return control.cancel(tx, job_id, by)


@router.post("/jobs/{job_id}/reschedule")
def reschedule_job(ctx: Ctx, by: Administrator, job_id: UUID, place: Place) -> JobView:
    """Change a waiting job's priority, or the time before which it does not run."""
    with ctx.queueing() as tx:
        return control.reschedule(tx, job_id, by, priority=place.priority, at=place.scheduled_at)


@router.get("/kinds/paused")
def list_pauses(ctx: Ctx) -> list[Pause]:
    with ctx.db.statements() as connection:
        return control.pauses(connection)


@router.post("/kinds/{kind}/pause")
def pause_kind(ctx: Ctx, by: Administrator, kind: str) -> list[Pause]:
    with ctx.db.transaction() as tx:
        control.pause(tx, kind, by, known=ctx.kinds)
        return control.pauses(tx)


@router.post("/kinds/{kind}/resume", dependencies=[Depends(administrator)])
def resume_kind(ctx: Ctx, kind: str) -> list[Pause]:
    with ctx.queueing() as tx:
        control.resume(tx, kind, known=ctx.kinds)
        return control.pauses(tx)


@router.get("/lanes")
def list_lanes(ctx: Ctx) -> list[LaneView]:
    """The lanes that have a job due or running, or a worker."""
    with ctx.db.statements() as connection:
        return lanes.in_use(connection)


@router.get("/workers")
def list_workers(ctx: Ctx) -> list[WorkerView]:
    """The workers that have shown a sign of life in the last ten seconds."""
    with ctx.db.statements() as connection:
        return control.live_workers(connection)
