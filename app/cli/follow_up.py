"""Inquiries without an answer, and tasks that are open."""

from pathlib import Path
from typing import Annotated
from uuid import UUID

import typer

from app.cli.common import (
    AsJson,
    German,
    database,
    format_of,
    load_settings,
    operator,
    out,
    print_json,
    print_table,
    record,
    transaction,
    write_file,
)

tasks_app = typer.Typer(
    help="Questions, bounces, counter-offers and handed-over claims.", no_args_is_help=True
)


def reminders(
    file: Annotated[Path | None, typer.Argument(help="A .csv or .xlsx file.", show_default="printed")] = None,
    days: Annotated[int | None, typer.Option(min=0, max=36_500, show_default="REMINDER_AFTER_DAYS")] = None,
    client: Annotated[str | None, typer.Option(help="Only the client with this reference.")] = None,
    german: German = False,
    as_json: AsJson = False,
) -> None:
    """List the inquiries that have had no answer in time, or write them for a reminder letter."""
    from app.clients import reminders
    from app.spreadsheets import Format, language_of

    days = load_settings().reminder_after_days if days is None else days
    with database() as db:
        if file:
            form = Format(format_of(file, "csv", "xlsx"))
            with db.statements() as connection:
                record(connection, "export_reminders", client)
            write_file(file, reminders.export(db, days, client, form, language_of(german)))
        elif as_json:
            print_json(*reminders.every(db, days, client))
        else:
            due = reminders.every(db, days, client)
            rows = ((one.inquiry_id, one.client_name, one.creditor_name, one.letter, one.days) for one in due)
            print_table(["Inquiry", "Client", "Creditor", "Letter", "Days"], rows)


@tasks_app.command("list")
def list_(as_json: AsJson = False) -> None:
    """List the open tasks, oldest first."""
    from app.api.paging import MAX_PAGE_SIZE, walk
    from app.ledger import tasks

    with database() as db:
        found = list(
            walk(db, lambda tx, cursor: tasks.page(tx, MAX_PAGE_SIZE, UUID(cursor) if cursor else None))
        )
    if as_json:
        print_json(*found)
    else:
        rows = (
            (one.id, one.kind, one.inquiry_id, f"{one.client_name}, {one.creditor_name}") for one in found
        )
        print_table(["Task", "Kind", "Inquiry", "About"], rows)


@tasks_app.command()
def close(task_id: UUID, note: Annotated[str, typer.Option(help="What was done.")] = "") -> None:
    """Close a task."""
    from app.ledger import tasks

    with transaction() as tx:
        tasks.close(tx, task_id, operator(), note)
        record(tx, "close_task", task_id)
    out.print("Closed.")


@tasks_app.command()
def reopen(task_id: UUID) -> None:
    """Open a closed task again."""
    from app.ledger import tasks

    with transaction() as tx:
        tasks.reopen(tx, task_id)
        record(tx, "reopen_task", task_id)
    out.print("Open again.")
