"""Reach the private database of `sortroom up`, whether or not that runs."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from app.errors import Forbidden, NotFound
from app.local import data_folder
from app.local.postgres import FolderInUse, Postgres


@contextmanager
def database(data_dir: Path, *, new_as_of: int | None = None) -> Iterator[str]:
    """Its URL. With `new_as_of`, a missing one is made, by that major version or a later one."""
    home = data_folder.postgres(data_dir)
    try:
        exists = (home / "cluster").exists()
        # Root would hand the data over to its own server account, and lock the owner out.
        is_ours = not exists or (home / "lock").stat().st_uid == os.geteuid()
    except PermissionError:
        is_ours = False
    except FileNotFoundError:  # a copy of the cluster alone
        is_ours = True
    if not is_ours:
        raise Forbidden(f"{data_dir} is another user's. Run this as the user who runs `sortroom up`.")
    if not exists:
        if new_as_of is None:
            raise NotFound(
                f"There is no database in {data_dir}. Name the folder of `sortroom up` with --data-dir, "
                "or set DATABASE_URL."
            )
        data_folder.make(data_dir)

    server = Postgres(home, at_least=new_as_of or 0)
    with ExitStack() as running:
        with suppress(FolderInUse):  # `up` has it, and it answers at the same URL
            running.enter_context(server)
        yield server.url
