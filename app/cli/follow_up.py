"""Inquiries without an answer."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.common import (
    AsJson,
    German,
    database,
    format_of,
    load_settings,
    print_json,
    print_table,
    record,
    write_file,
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

    settings = load_settings()
    days = settings.reminder_after_days if days is None else days
    with database() as db:
        if file:
            form = Format(format_of(file, "csv", "xlsx"))
            with db.statements() as connection:
                record(connection, "export_reminders", client)
            write_file(file, reminders.export(db, days, client, form, language_of(german), settings.zone))
        elif as_json:
            print_json(*reminders.every(db, days, client, settings.zone))
        else:
            due = reminders.every(db, days, client, settings.zone)
            rows = ((one.inquiry_id, one.client_name, one.creditor_name, one.letter, one.days) for one in due)
            print_table(["Inquiry", "Client", "Creditor", "Letter", "Days"], rows)
