"""Several statements in one round trip, for the few that every job runs.

    with pipelined(tx):
        found, known = ONE.send(tx, id=1), OTHER.send(tx, name="a")
    list(found)

Rows are fetched only when they are looked at, so a function that returns them lazily works inside a
pipeline and outside. SQLAlchemy's own statements may join a pipeline if they return no rows.
"""

from contextlib import AbstractContextManager
from functools import cached_property
from typing import Any

import psycopg
import sqlalchemy as sa
from psycopg.rows import DictRow, dict_row
from sqlalchemy.dialects.postgresql import psycopg as postgresql

from app.db import driver


def pipelined(tx: sa.Connection) -> AbstractContextManager[object]:
    return driver(tx).pipeline()


class Statement:
    """Compiled once and run by the driver, which costs a third of what SQLAlchemy does."""

    def __init__(self, statement: sa.ClauseElement) -> None:
        self._statement = statement

    @cached_property
    def _compiled(self) -> tuple[str, dict[str, Any]]:
        compiled = self._statement.compile(dialect=postgresql.dialect())  # type: ignore[no-untyped-call]
        return str(compiled), dict(compiled.params or {})

    def send(self, tx: sa.Connection, **values: object) -> psycopg.Cursor[DictRow]:
        text, constants = self._compiled
        return driver(tx).cursor(row_factory=dict_row).execute(text, constants | values)
