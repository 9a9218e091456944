"""The order of tasks: urgent ones first, then by due date, then the oldest.

A cursor holds a place in that order, so that paging survives a change to the task that ended a page. It is
packed into a UUID, since that is what clients of the API pass.
"""

from datetime import UTC, date, datetime, timedelta
from uuid import UUID

import sqlalchemy as sa

from app.ledger.tables import tasks

_DAYS = 1 << 22  # more than the calendar has
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_MOMENT_BITS, _ID_BITS = 56, 48

_day = sa.type_coerce(tasks.c.due - sa.literal(date.min, sa.Date), sa.Integer)
# An urgent task whose date is unknown may be the most pressing of all.
_RANK = sa.case(
    (tasks.c.urgent.is_not(None), sa.func.coalesce(_day, 0)), else_=_DAYS + sa.func.coalesce(_day, _DAYS)
)
ORDER = (_RANK, tasks.c.opened_at, tasks.c.id)


def cursor_at(rank: int, opened_at: datetime, task_id: UUID) -> UUID:
    moment = (opened_at - _EPOCH) // _MICROSECOND
    return UUID(int=(rank << _MOMENT_BITS | moment) << _ID_BITS | task_id.int >> (128 - _ID_BITS))


def after(tx: sa.Connection, cursor: UUID) -> sa.ColumnElement[bool]:
    """A task's id will do for a cursor, too."""
    if task := tx.execute(sa.select(*ORDER).where(tasks.c.id == cursor)).first():
        return sa.tuple_(*ORDER) > tuple(task)
    rest, id_starts = divmod(cursor.int, 1 << _ID_BITS)
    rank, moment = divmod(rest, 1 << _MOMENT_BITS)
    last_such_id = UUID(int=((id_starts + 1) << (128 - _ID_BITS)) - 1)
    return sa.tuple_(*ORDER) > (rank, _EPOCH + moment * _MICROSECOND, last_such_id)
