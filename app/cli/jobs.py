"""`sortroom jobs`: see and steer the queue."""

from datetime import datetime
from typing import TYPE_CHECKING, Annotated
from uuid import UUID

import typer

from app.cli.common import (
    AsJson,
    local_time,
    operator,
    out,
    plain,
    print_json,
    print_table,
    record,
    transaction,
    wake_a_worker,
)
from app.errors import BadInput
from app.jobs.states import Status

if TYPE_CHECKING:
    from app.jobs.admin.control import JobView, Pause

app = typer.Typer(help="List, retry, cancel and pause jobs.", no_args_is_help=True)

OfKind = Annotated[str | None, typer.Option(help="Only jobs of this kind.")]


def _print_job(job: "JobView", as_json: bool) -> None:
    if as_json:
        print_json(job)
        return
    out.print(f"{job.kind} job {job.id}: {job.status}, attempts: {job.attempts}")
    print_table(
        ["At", "Status", "Note"], [(local_time(event.at), event.status, event.note) for event in job.events]
    )


def _print_pauses(pauses: "list[Pause]", as_json: bool) -> None:
    if as_json:
        print_json({"paused": pauses})
    else:
        out.print(plain(f"Paused: {', '.join(pause.kind for pause in pauses) or 'nothing'}."))


@app.command("list")
def list_(
    kind: OfKind = None,
    status: Status | None = None,
    limit: Annotated[int, typer.Option(min=1, max=10_000)] = 50,
    as_json: AsJson = False,
) -> None:
    """List jobs, newest first."""
    from app.jobs.admin import control

    with transaction() as tx:
        jobs, pauses = control.newest(tx, kind=kind, status=status, limit=limit).items, control.pauses(tx)
    if as_json:
        print_json(*jobs)
        return
    print_table(["Job", "Kind", "Status", "Note"], [(job.id, job.kind, job.status, job.note) for job in jobs])
    if pauses:
        _print_pauses(pauses, as_json)


@app.command()
def show(job_id: UUID, as_json: AsJson = False) -> None:
    """Show one job and each of its moves. With --json, its result too."""
    from app.jobs.admin import control

    with transaction() as tx:
        _print_job(control.get(tx, job_id), as_json)


@app.command()
def retry(
    job_id: Annotated[UUID | None, typer.Argument()] = None,
    every: Annotated[bool, typer.Option("--all", help="Every job that matches --kind and --status.")] = False,
    kind: OfKind = None,
    status: Status = Status.FAILED,
    as_json: AsJson = False,
) -> None:
    """Run a finished job again, or a scheduled one now."""
    from app.jobs.admin import control

    if every == bool(job_id):
        raise BadInput("Give either a job's id or --all.")
    with transaction() as tx:
        job = control.retry(tx, job_id, operator()) if job_id else None
        count = 1 if job else control.retry_all(tx, operator(), kind=kind, status=status)
        record(tx, "retry_job" if job else "retry_jobs", job_id)
    wake_a_worker()
    if job:
        _print_job(job, as_json)
    elif as_json:
        print_json({"retried": count})
    else:
        out.print(f"Queued again: {count}.")


@app.command()
def cancel(job_id: UUID, as_json: AsJson = False) -> None:
    """Cancel a waiting or running job."""
    from app.jobs.admin import control

    with transaction() as tx:
        job = control.cancel(tx, job_id, operator())
        record(tx, "cancel_job", job_id)
    _print_job(job, as_json)


@app.command()
def erase(
    job_id: UUID, yes: Annotated[bool, typer.Option("--yes", help="It cannot be undone.")] = False
) -> None:
    """Erase one reply or document. A reply that backs a booking keeps its figures and quotes."""
    from app.privacy import erasure

    if not yes:
        raise BadInput("Nothing was erased. To erase this job for good, add --yes.")
    with transaction() as tx:
        remains = erasure.erase_job(tx, job_id)
        record(tx, "erase_job", job_id)
    if remains.is_filed:
        out.print("Its original and its text are erased. Its sender, figures, references and quotes stay.")
        out.print(f"They back bookings: {remains.bookings}, and tasks: {remains.tasks}.")
    else:
        out.print("Erased.")
    if remains.lost_deadlines:
        out.print("Its open deadline was in no client's file, and has gone with it.")
    if remains.fingerprint:
        out.print("A keyed hash stays, so that the mail is not taken in again.")


@app.command()
def reschedule(
    job_id: UUID,
    priority: Annotated[int | None, typer.Option(min=-1000, max=1000, help="Lower runs first.")] = None,
    at: Annotated[datetime | None, typer.Option(help="Not before this local time.")] = None,
    as_json: AsJson = False,
) -> None:
    """Change a waiting job's place in the queue."""
    from app.jobs.admin import control

    with transaction() as tx:
        job = control.reschedule(tx, job_id, operator(), priority=priority, at=at and at.astimezone())
        record(tx, "reschedule_job", job_id)
    wake_a_worker()
    _print_job(job, as_json)


@app.command()
def pause(kind: str, as_json: AsJson = False) -> None:
    """Claim no more jobs of a kind. Running ones finish, and new ones are still accepted."""
    from app import kinds
    from app.jobs.admin import control

    with transaction() as tx:
        control.pause(tx, kind, operator(), known=kinds.NAMES)
        record(tx, "pause_kind", kind)
        _print_pauses(control.pauses(tx), as_json)


@app.command()
def resume(kind: str, as_json: AsJson = False) -> None:
    """Undo a pause."""
    from app import kinds
    from app.jobs.admin import control

    with transaction() as tx:
        control.resume(tx, kind, known=kinds.NAMES)
        record(tx, "resume_kind", kind)
        _print_pauses(control.pauses(tx), as_json)
    wake_a_worker()


@app.command()
def workers(as_json: AsJson = False) -> None:
    """List the workers that are alive."""
    from app.jobs.admin import control
    from app.settings import MEGABYTE

    with transaction() as tx:
        alive = control.live_workers(tx)
    if as_json:
        print_json(*alive)
        return
    rows = [
        (
            f"{w.host}:{w.pid}",
            f"{w.running}/{w.slots}",
            w.memory_bytes // MEGABYTE,
            local_time(w.started_at),
            w.shutdown,
        )
        for w in alive
    ]
    print_table(["Worker", "Running", "MB", "Since", "Shutdown"], rows)


@app.command()
def lanes(as_json: AsJson = False) -> None:
    """Show what is due in each lane, and which destinations are down."""
    from app.jobs.admin import lanes

    with transaction() as tx:
        in_use = lanes.in_use(tx)
    if as_json:
        print_json(*in_use)
        return
    rows = [
        (one.name, one.due, f"{one.oldest_due_seconds:.0f} s", one.running, one.workers) for one in in_use
    ]
    print_table(["Lane", "Due", "Longest wait", "Running", "Workers"], rows)
    for one in in_use:
        if one.next_probe_at:
            out.print(plain(f"{one.name} is down. {one.outage} Next try: {local_time(one.next_probe_at)}."))
