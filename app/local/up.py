"""`sortroom up`: all of Sortroom on one machine, with data that lasts."""

import shlex
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from app import settings
from app.api.accounts import first_link
from app.db import Database
from app.local import credentials, data_folder, stack
from app.local.postgres import Postgres


def run(host: str, port: int, data_dir: Path | None) -> None:
    """Serves until SIGINT or SIGTERM. What the user has set is used; the rest lives in `data_dir`."""
    given = settings.load()
    data_dir = data_folder.chosen(data_dir)
    secrets_file = data_dir / "secrets.env"
    unset = [name for name in credentials.fresh() if not getattr(given, name)]
    provided: dict[str, Any] = {}
    postgres = None

    with ExitStack() as resources:
        listener = resources.enter_context(stack.listen(host, port))
        if unset or not given.database_url:
            data_folder.make(data_dir)
        if not given.database_url:
            postgres = resources.enter_context(Postgres(data_folder.postgres(data_dir)))
            provided["database_url"] = postgres.url
        if unset:
            provided |= credentials.kept(secrets_file, unset)
        complete = settings.Settings(**provided)
        shutdown = resources.enter_context(stack.serving(complete, listener))
        with closing(Database(complete.require_database())) as db, db.transaction() as tx:
            link = first_link.issue(tx, complete.public_url or stack.address(listener), then="/account")

        print(f"Sortroom is up at {stack.address(listener)}. Ctrl-C stops it.")
        if unset:
            print(f"  {' and '.join(map(str.upper, unset))}: in {secrets_file}")
        if "database_url" in provided:
            print(f"  Data: in {data_dir}")
            print(f"  For other commands: export DATABASE_URL={shlex.quote(provided['database_url'])}")
        if link:
            print(
                f"\nThere is no user yet. This link works once, and makes you the administrator:\n\n  {link}"
            )
        print(flush=True)
        stack.wait(shutdown, postgres)
