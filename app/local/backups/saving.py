"""Write a backup. Whatever goes wrong, the file that was there stays as it was."""

import os
import tempfile
from contextlib import closing
from pathlib import Path

from app.db import Database
from app.errors import BadInput, Conflict, Unavailable
from app.local.backups import vacancy
from app.local.backups.tools import ToolFailed, Tools, is_sortrooms, server_major


def save(url: str, file: Path) -> None:
    """One moment of the whole database, which may be at work meanwhile."""
    with closing(Database(url, connections=1)) as db, db.statements() as connection:
        major = server_major(connection)
        if not vacancy.is_sortrooms(connection):
            raise Conflict("The database is not Sortroom's, or was never migrated. Check DATABASE_URL.")
        has_data = bool(vacancy.occupied(connection))
    tools = Tools(url, major)
    try:
        if file.exists():
            _require_replaceable(tools, file, has_data)
        _write(tools, file.resolve())
    except OSError as error:
        raise BadInput(f"Cannot write {file}: {error.strerror}. Choose another place.") from None
    except ToolFailed as error:
        raise Unavailable(
            f"No backup was made, and {file} is untouched: {error}. Put that right, and run this again."
        ) from None


def _require_replaceable(tools: Tools, file: Path, has_data: bool) -> None:
    if not file.is_file():
        raise BadInput(f"{file} is not a file. Name one, such as sortroom.dump.")
    if not file.stat().st_size:
        return
    try:
        contents = tools.contents(file.resolve())
    except ToolFailed:
        raise Conflict(f"{file} exists, and cannot be read as a backup. Choose another name.") from None
    if not is_sortrooms(contents):
        raise Conflict(f"{file} is a backup of something other than Sortroom. Choose another name.")
    if not has_data:
        raise Conflict(
            f"The database is empty, so the backup in {file} was kept. "
            "Check that it is the right database, or choose another name."
        )


def _write(tools: Tools, file: Path) -> None:
    # Beside the file, for the rename. Only its owner can read it, and pg_dump syncs it to the disk.
    handle, name = tempfile.mkstemp(dir=file.parent, prefix=f".{file.name}.", suffix=".unfinished")
    os.close(handle)
    draft = Path(name)
    try:
        tools.dump(draft)
        tools.read_through(draft)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
    folder = os.open(file.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
