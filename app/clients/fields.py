"""What people type into a record, and how it is kept from being overwritten by the next import."""

from collections.abc import Mapping
from datetime import date
from typing import Annotated, Any

import sqlalchemy as sa
from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints

from app.db import storable

Text = Annotated[str, StringConstraints(strip_whitespace=True, max_length=500), AfterValidator(storable)]
Words = Annotated[Text, StringConstraints(min_length=1)]
# A form sends a date that was cleared as empty text.
Day = Annotated[
    Annotated[date, Field(ge=date(1900, 1, 1), le=date(2100, 1, 1))] | None,
    BeforeValidator(lambda typed: typed or None),
]


def set_by_a_person(
    tx: sa.Connection, table: sa.Table, which: sa.ColumnElement[bool], values: Mapping[str, Any]
) -> sa.RowMapping | None:
    """A form sends every field. Those that it leaves as they are stay the import's to change."""
    row = tx.execute(table.select().where(which).with_for_update(key_share=True)).mappings().first()
    if row is None or not (different := {name: one for name, one in values.items() if one != row[name]}):
        return row
    update = table.update().where(which).values(**different, entered=sorted({*row["entered"], *different}))
    return tx.execute(update.returning(table)).mappings().one()


def set_by_a_list(tx: sa.Connection, table: sa.Table, rows: Mapping[Any, Mapping[str, Any]]) -> None:
    """`rows` has the values by primary key."""
    [key] = table.primary_key
    for name in {name for values in rows.values() for name in values}:
        is_free = sa.all_(table.c.entered) != name
        update = (
            table.update().where(key == sa.bindparam("which"), is_free).values({name: sa.bindparam("new")})
        )
        tx.execute(
            update, [{"which": one, "new": rows[one][name]} for one in sorted(rows) if name in rows[one]]
        )
