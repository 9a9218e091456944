"""Inquiries in, claims out."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from app.cli.common import AsJson, database, err, out, plain, print_json
from app.errors import BadInput


def import_(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="CSV, XLSX or JSON.")],
    as_json: AsJson = False,
) -> None:
    """Add inquiries, or overwrite those with the same id. Exits 1 if any row was refused."""
    from rich.progress import track

    from app.ledger import inquiry_list
    from app.ledger.importing import import_inquiries

    with file.open("rb") as stream, database() as db:
        rows = track(
            inquiry_list.read(stream), "Importing", console=err, transient=True, disable=not err.is_terminal
        )
        report = import_inquiries(db, rows)
    if as_json:
        print_json(report)
    else:
        for refusal in report.refused:
            err.print(plain(f"Row {refusal.row}: {refusal.reason}"), soft_wrap=True)
        counts = f"{report.created} created, {report.updated} updated, {report.unchanged} unchanged"
        out.print(f"{counts}, {len(report.refused)} refused.")
    raise typer.Exit(1 if report.refused else 0)


def export(
    file: Annotated[
        Path | None, typer.Argument(help="A .csv or .xlsx file.", show_default="CSV, printed")
    ] = None,
    client: Annotated[str | None, typer.Option(help="Only the client with this reference.")] = None,
    as_json: AsJson = False,
) -> None:
    """Write the current balance of each inquiry that has a booking."""
    from app.ledger import claims
    from app.ledger.export import Format

    only = claims.Filter(client_reference=client)
    if file and (as_json or file.suffix.lower() not in (".csv", ".xlsx")):
        raise BadInput("Name a file that ends in .csv or .xlsx; or leave it out, with or without --json.")
    with database() as db:
        if as_json:
            for balance in claims.every(db, only):
                print_json(balance)
        elif file is None:
            sys.stdout.buffer.writelines(claims.export(db, only, Format.CSV))
        else:
            chunks = claims.export(db, only, Format(file.suffix.lower().lstrip(".")))
            first = next(chunks)  # an outage must not cost the user the file that was there
            try:
                with file.open("wb") as stream:
                    stream.write(first)
                    stream.writelines(chunks)
            except OSError as error:
                raise BadInput(f"Cannot write {file}: {error.strerror}. Choose another place.") from None
