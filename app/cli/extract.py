"""`sortroom extract`: records from documents, with the queue that is there or a private one."""

import sys
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from uuid import UUID

import typer

from app.cli.common import German, err, load_settings, plain, record

if TYPE_CHECKING:
    from app.db import Database
    from app.jobs.admin.control import JobView
    from app.jobs.shutdown import Shutdown

_WATCH_SECONDS = 0.25


class Output(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"


def extract(
    files: Annotated[list[Path], typer.Argument(exists=True, dir_okay=False, help="In any readable format.")],
    schema: Annotated[Path, typer.Option(exists=True, dir_okay=False, help="A JSON Schema for one record.")],
    output: Annotated[Output, typer.Option("--format")] = Output.JSONL,
    flagged: Annotated[bool, typer.Option("--flagged", help="Also print records that fail a check.")] = False,
    german: German = False,
) -> None:
    """Have the model extract records from documents, and print each with its page and quote."""
    from app.documents import exports, schemas
    from app.local import extraction
    from app.spreadsheets import Format, language_of

    with schema.open("rb") as file:
        wanted = schemas.parse(schemas.decode(file.read(schemas.MAX_BYTES + 1)))
    with extraction.running(load_settings(), files, wanted) as run:
        with run.db.statements() as connection:
            for job_id in run.jobs:
                record(connection, "submit_document", job_id)
        jobs = _watch(run.db, run.jobs, run.shutdown)
        sources = [exports.Source.of(run.db, job.id, "all" if flagged else "sound") for job in jobs]
        if output is Output.CSV:
            chunks = exports.as_table(sources, wanted, Format.CSV, language_of(german))
        else:
            chunks = exports.as_lines(sources)
        sys.stdout.buffer.writelines(chunks)
        sys.stdout.buffer.flush()
        whole = [_report(run.jobs[job.id], job) for job in jobs]
        if not all(whole):
            raise typer.Exit(1)


def _watch(db: "Database", names: dict[UUID, str], shutdown: "Shutdown") -> Sequence["JobView"]:
    """The jobs, once all have ended."""
    from rich.progress import BarColumn, Progress, TextColumn

    from app.jobs.admin import control
    from app.jobs.states import OPEN

    name, state = (
        TextColumn(f"{{task.{field}}}", markup=False) for field in ("description", "fields[state]")
    )
    with Progress(name, BarColumn(20), state, console=err, transient=True, redirect_stdout=False) as bars:
        tasks = {job_id: bars.add_task(plain(name), total=None, state="") for job_id, name in names.items()}
        while True:
            with db.statements() as connection:
                jobs = [control.get(connection, job_id) for job_id in names]
            for job in jobs:
                done, total = (job.progress.done, job.progress.total) if job.progress else (0, None)
                bars.update(tasks[job.id], completed=done, total=total, state=_state(job))
            if not any(job.status in OPEN for job in jobs):
                return jobs
            if shutdown.wait(_WATCH_SECONDS):
                err.print("Stopping. Run the same command again to go on where this left off.")
                raise typer.Exit(130)


def _state(job: "JobView") -> str:
    finish = job.progress and job.progress.expected_finish
    return plain(job.note or job.progress or job.status) + (
        f"; done by {finish.astimezone():%H:%M}" if finish else ""
    )


def _report(name: str, job: "JobView") -> bool:
    """Say what came of a document. True if all of it was read."""
    from app.documents.summary import Summary
    from app.jobs.states import Status

    if job.status is not Status.COMPLETED:
        err.print(plain(f"{name}: {job.status}. {job.note}"), soft_wrap=True)
        return False
    summary = Summary(**job.result)
    counts = summary.counts
    held_back = f", and {counts.flagged} flagged (--flagged prints them)" if counts.flagged else ""
    err.print(
        plain(f"{name}: {counts.records} records from {counts.pages} pages{held_back}."), soft_wrap=True
    )
    for gap in summary.gaps:
        pages = f", pages {gap.first_page} to {gap.last_page}" if gap.first_page else ""
        err.print(plain(f"  Not read: {gap.file}{pages} ({gap.why})"), soft_wrap=True)
    return not summary.gaps
