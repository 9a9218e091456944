"""The pages of the queue: jobs, one job, and the workers."""

from typing import Literal
from uuid import UUID

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from app.api.context import Ctx
from app.console import job_subjects
from app.console.office import ROWS
from app.console.pages import render
from app.errors import NotFound
from app.jobs.admin import control, lanes
from app.jobs.states import Status
from app.privacy import erasure

router = APIRouter()


@router.get("/jobs")
def jobs_page(
    ctx: Ctx, request: Request, kind: str = "", status: Status | Literal[""] = "", cursor: UUID | None = None
) -> HTMLResponse:
    if kind and kind not in ctx.kinds:
        raise NotFound("There is no such kind of job. Choose one from the list.")
    with ctx.db.statements() as connection:
        page = control.newest(connection, kind=kind, status=status or None, limit=ROWS, cursor=cursor)
        return render(
            request,
            "jobs.html",
            page=page,
            subjects=job_subjects.of(connection, [job.id for job in page.items]),
            kind=kind,
            kinds=ctx.kinds,
            chosen_status=status,
            statuses=[one for one in Status if one is not Status.RECEIVED],
            pauses={pause.kind: pause for pause in control.pauses(connection)},
            lanes=lanes.in_use(connection),
            workers=control.live_workers(connection),
        )


@router.get("/jobs/{job_id}")
def job_page(ctx: Ctx, request: Request, job_id: UUID) -> HTMLResponse:
    with ctx.db.statements() as connection:
        job = control.get(connection, job_id)
        subject, remains = (
            job_subjects.of(connection, [job_id])[job_id],
            erasure.remains_of(connection, job_id),
        )
        pauses = control.pauses(connection)
    stages = [(at, stage, None) for stage, at in (job.stages or {}).items()]
    timeline = sorted([*((event.at, None, event) for event in job.events), *stages], key=lambda step: step[0])
    return render(
        request, "job.html", remains=remains, job=job, subject=subject, pauses=pauses, timeline=timeline
    )
