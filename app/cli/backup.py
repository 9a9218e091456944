"""`sortroom backup` and `sortroom restore`."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Annotated

import typer

from app.cli.common import AsJson, err, load_settings, out, print_json
from app.cli.local import tidy_up_when_terminated

DataDir = Annotated[
    Path | None,
    typer.Option(
        help="The folder of `sortroom up`, whose private database is then used in place of DATABASE_URL.",
        show_default="without DATABASE_URL, your user's data folder",
    ),
]


def backup(file: Path, data_dir: DataDir = None, as_json: AsJson = False) -> None:
    """Write the whole database to a file. Sortroom may go on running."""
    from app.local.backups.saving import save

    with _database(data_dir) as (url, name), err.status("Backing up"):
        save(url, file)
    size = file.stat().st_size
    if as_json:
        print_json({"file": file, "bytes": size})
    else:
        out.print(f"Backed up {name} to {file} ({size / 1e6:,.1f} MB).", soft_wrap=True)


def restore(file: Path, data_dir: DataDir = None, as_json: AsJson = False) -> None:
    """Load a backup into a database that has no data."""
    from app.local.backups import header, restoring

    with _database(data_dir, new_as_of=header.written_by(file)) as (url, name), err.status("Restoring"):
        restoring.restore(url, file)
        counts = _count(url)
    if as_json:
        print_json(counts)
    else:
        found = ", ".join(f"{table}: {count:,}" for table, count in counts.items())
        out.print(f"Restored {name} ({found}).", soft_wrap=True)
        out.print("If a client was erased after this backup was made, erase them again.")


@contextmanager
def _database(data_dir: Path | None, new_as_of: int | None = None) -> Iterator[tuple[str, str]]:
    """Its URL, and what to call it."""
    from app.local import data_folder
    from app.local.backups import private

    tidy_up_when_terminated()
    if data_dir is None and (url := load_settings().database_url):
        yield url, "the database of DATABASE_URL"
        return
    folder = data_folder.chosen(data_dir)
    with private.database(folder, new_as_of=new_as_of) as url:
        yield url, f"the database in {folder}"


def _count(url: str) -> dict[str, int]:
    import sqlalchemy as sa

    from app.db import Database

    with closing(Database(url)) as db, db.statements() as connection:
        return {
            table: connection.execute(sa.select(sa.func.count()).select_from(sa.table(table))).scalar_one()
            for table in ("inquiries", "bookings", "jobs")
        }
