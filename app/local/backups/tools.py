"""`pg_dump` and `pg_restore`, in the version of the server that they are to work on."""

import os
import re
import subprocess
from dataclasses import replace
from pathlib import Path

import sqlalchemy as sa
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from app.errors import Unavailable
from app.local import programs
from app.local.postgres import POSTGRESQL

_OUR_TABLES = {"alembic_version", "bookings", "inquiries", "job_files"}  # There since the first migration.
_TABLE_DATA = re.compile(r"\d+; \d+ \d+ TABLE DATA \S+ (\S+) ")


class ToolFailed(Unavailable):
    """The tool's own first complaint. The caller adds what that means."""


def server_major(connection: sa.Connection) -> int:
    return int(connection.exec_driver_sql("SHOW server_version_num").scalar_one()) // 10_000


def is_sortrooms(contents: list[str]) -> bool:
    return {line[1] for line in map(_TABLE_DATA.match, contents) if line} >= _OUR_TABLES


class Tools:
    def __init__(self, url: str, major: int) -> None:
        # An older pg_dump refuses the server, and a newer one writes what the server cannot take back.
        wanted = replace(
            POSTGRESQL,
            commands=("pg_dump",),
            companions=("pg_restore",),
            version=str(major),
            majors=range(major, major + 1),
        )
        self._folder = programs.locate(wanted).parent
        address = conninfo_to_dict(re.sub(r"^[\w+]+:", "postgresql:", url))
        # Not on the command line, where every user of the machine could read it.
        password = address.pop("password", None)
        self._environment = os.environ | ({"PGPASSWORD": str(password)} if password else {})
        self._database = ["--no-password", f"--dbname={make_conninfo('', **address)}"]

    def dump(self, file: Path) -> None:
        self._run("pg_dump", *self._database, "--format=custom", f"--file={file}")

    def read_through(self, file: Path) -> None:
        """Fails if the file is cut off, or its data is damaged."""
        self._run("pg_restore", f"--file={os.devnull}", file)

    def contents(self, file: Path) -> list[str]:
        """A line for each thing in the file."""
        return self._run("pg_restore", "--list", file).splitlines()

    def restore(self, file: Path, contents: list[str]) -> None:
        """All of `contents` or nothing. It comes to belong to the user who restores it."""
        options = ["--single-transaction", "--no-owner", "--no-privileges", "--no-tablespaces"]
        self._run("pg_restore", *self._database, *options, "--use-list=/dev/stdin", file, lines=contents)

    def _run(self, name: str, *arguments: str | Path, lines: list[str] | None = None) -> str:
        run = subprocess.run(
            [self._folder / name, *arguments],
            input="\n".join(lines or []),
            env=self._environment,
            capture_output=True,
            text=True,
            errors="replace",
        )
        if run.returncode != 0:
            # The lines after the first may quote a row.
            complaints = [line for line in run.stderr.splitlines() if "error" in line.lower()]
            said = (complaints or run.stderr.splitlines() or [f"{name} ended with {run.returncode}"])[0]
            raise ToolFailed(said.rstrip("."))
        return run.stdout
