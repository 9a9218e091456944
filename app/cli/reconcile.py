"""`sortroom reconcile`."""

from typing import Annotated

import typer

from app.cli.common import AsJson, database, err, load_settings, out, plain, print_json


def reconcile(
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only report. Exits 1 if there is drift.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Compare the copy in MongoDB with the books, and repair it."""
    from rich.progress import Progress

    from app.deliveries import mongodb
    from app.ledger import reconciling

    with (
        database() as db,
        mongodb.collection(load_settings()) as copies,
        Progress(console=err, transient=True, disable=not err.is_terminal) as progress,
    ):
        task = progress.add_task("Comparing", total=None)
        drift = reconciling.reconcile(
            db, copies, repair=not dry_run, advance=lambda n: progress.advance(task, n)
        )
    found = {name: ids for name, ids in drift.model_dump(exclude={"checked"}).items() if ids}
    if as_json:
        print_json(drift)
    else:
        for name, ids in found.items():
            out.print(plain(f"{name}: {', '.join(ids)}"))
        verb = "adrift" if dry_run else "repaired"
        out.print(f"{drift.checked} balances checked, {sum(map(len, found.values()))} {verb}.")
    raise typer.Exit(1 if dry_run and found else 0)
