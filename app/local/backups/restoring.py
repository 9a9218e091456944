"""Load a backup into a database that has no data, and bring its schema up to date."""

import re
from contextlib import closing, suppress
from pathlib import Path

import sqlalchemy as sa

from app.db import Database, migrate
from app.errors import BadInput, Conflict, Unavailable
from app.local.backups import header, vacancy
from app.local.backups.tools import ToolFailed, Tools, is_sortrooms, server_major
from app.schema import NewerSchema

# No table needs an extension, and the new server may lack one or keep it to its superuser. The schema
# `public` is there already, though a dump names it if a host has given it another owner.
_OF_THE_HOST = re.compile(r"\d+; \d+ \d+ (COMMENT - )?(EXTENSION|SCHEMA (- )?public) ")


def restore(url: str, backup: Path) -> None:
    backup, written_by = backup.absolute(), header.written_by(backup)
    with closing(Database(url, connections=1, is_patient=True)) as db:
        with db.statements() as connection:
            vacancy.require(connection)
            major = server_major(connection)
        if major < written_by:
            raise Conflict(
                f"The backup is from PostgreSQL {written_by}, and this server is {major}. "
                "Restore into one that is as new; a new --data-dir gets one by itself."
            )
        tools = Tools(url, major)
        contents = _checked_contents(tools, backup)

        had_schema = vacancy.clear(db)
        try:
            tools.restore(backup, contents)
        except ToolFailed as error:
            if had_schema:
                migrate(url)
            raise Unavailable(f"Nothing was restored: {error}. Put that right, and run this again.") from None

        with db.statements() as connection:
            with suppress(sa.exc.DBAPIError):  # as in the migration: the search does without
                connection.execute(sa.text("CREATE EXTENSION IF NOT EXISTS vector"))
            connection.execute(sa.text("ANALYZE"))  # a dump has no statistics for the planner
    try:
        migrate(url)
    except NewerSchema as error:
        raise Conflict(f"The backup was restored. {error} Upgrade it before you start it.") from None


def _checked_contents(tools: Tools, backup: Path) -> list[str]:
    try:
        contents = tools.contents(backup)
        tools.read_through(backup)
    except ToolFailed as error:
        raise BadInput(f"{backup} is damaged or cut off: {error}. Use another copy.") from None
    if not is_sortrooms(contents):
        raise BadInput(f"{backup} is not a whole backup of Sortroom's database. Name one that is.")
    return [line for line in contents if not _OF_THE_HOST.match(line)]
