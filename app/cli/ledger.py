"""Inquiries in, claims out."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli import lists
from app.cli.common import (
    AsJson,
    German,
    database,
    err,
    format_of,
    load_settings,
    out,
    plain,
    print_json,
    print_table,
    record,
    wake_a_worker,
    write_file,
)
from app.errors import BadInput

if TYPE_CHECKING:
    from app.importing.storing import ImportReport


def import_(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="CSV, XLSX, XLS, ODS or JSON.")],
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would happen; store nothing.")
    ] = False,
    column: lists.Columns = None,
    decimal: lists.DecimalMark = None,
    dates: lists.DateOrder = None,
    encoding: lists.Encoding = None,
    sheet: lists.Sheet = None,
    as_json: AsJson = False,
) -> None:
    """Add inquiries, or overwrite those with the same id. Exits 1 if any row was refused."""
    from rich.progress import track

    from app.deliveries.outbox import Outbox
    from app.importing import inquiry_list
    from app.importing.storing import import_inquiries

    options = lists.options(column, decimal, dates, encoding, sheet)
    with file.open("rb") as stream, inquiry_list.opened(stream, options) as rows, database() as db:
        tracked = track(
            rows, "Importing", len(rows), console=err, transient=True, disable=not err.is_terminal
        )
        if not dry_run:
            with db.statements() as connection:
                record(connection, "add_inquiries")
        report = import_inquiries(
            db, Outbox(load_settings()), tracked, rows.layout, dry_run=dry_run, row_of=rows.row_of
        )
    if not dry_run:
        wake_a_worker()
    (print_json if as_json else _show)(report)
    raise typer.Exit(1 if report.refused else 0)


def _show(report: "ImportReport") -> None:
    if report.dry_run:
        print_table(["Field", "From the column"], report.columns.items())
    lists.warn(report, report.refused)
    counts = f"{report.created} created, {report.updated} updated, {report.unchanged} unchanged"
    out.print(f"{counts}, {report.refused_count} refused.")
    if report.entries_kept:
        out.print(f"Rows that differ from what a person has entered, which stays: {report.entries_kept}.")
    for cell in report.ignored_cells[:20]:
        err.print(
            plain(f"In row {cell.row} a cell is left out: {cell.reason}"), soft_wrap=True, style="yellow"
        )
    if report.possible_duplicates:
        out.print("These may be listed twice. Settle each with `sortroom debts merge` or `tell-apart`.")
        rows = (
            (one.client, one.creditor_name, one.inquiry_id, ", ".join(one.may_duplicate))
            for one in report.possible_duplicates
        )
        print_table(["Client", "Creditor", "Inquiry", "May be the same as"], rows)
    if report.read_again:
        out.print(f"Waiting replies to be read again: {report.read_again}.")
    if report.dry_run:
        out.print("This was a dry run: nothing was stored.")


def export(
    file: Annotated[
        Path | None, typer.Argument(help="A .csv or .xlsx file.", show_default="CSV, printed")
    ] = None,
    client: Annotated[str | None, typer.Option(help="Only the client with this reference.")] = None,
    german: German = False,
    as_json: AsJson = False,
) -> None:
    """Write the current balance of each inquiry that has a booking."""
    from app.ledger import claims
    from app.spreadsheets import Format, language_of

    only = claims.Filter(client_reference=client)
    if file and as_json:
        raise BadInput("Name a file that ends in .csv or .xlsx; or leave it out, with or without --json.")
    form = Format(format_of(file, "csv", "xlsx")) if file else Format.CSV
    with database() as db:
        with db.statements() as connection:
            record(connection, "export_claims", client)
        if as_json:
            for balance in claims.every(db, only):
                print_json(balance)
        elif file:
            write_file(file, claims.export(db, only, form, language_of(german)))
        else:
            sys.stdout.buffer.writelines(claims.export(db, only, form, language_of(german)))
