"""What tasks and their alerts hold on a client."""

from collections.abc import Collection
from datetime import timedelta
from uuid import UUID

import sqlalchemy as sa

from app.clients.redacting import Redactor
from app.db import Database
from app.deliveries import task_alert
from app.ledger import tables, tasks
from app.ledger.tables import task_alerts
from app.replies.removal import among

_row = tables.tasks.c
_TEXTS = ("title", "quote", "note")


def theirs(
    client: str, inquiry_ids: Collection[str], own_replies: Collection[UUID]
) -> sa.ColumnElement[bool]:
    """Those in their file, and those of their own letters for which nobody has been named."""
    return tasks.on(inquiry_ids, client) | (among(_row.job_id, own_replies) & ~tasks.IS_SOMEBODYS)


def erase(tx: sa.Connection, client: str, own: sa.ColumnElement[bool], replies: Collection[UUID]) -> None:
    """Other tasks lose the alerts that may name the client: about `replies`, or from a wrong filing."""
    tasks.delete(tx, own)
    named = task_alerts.update().where(task_alerts.c.client == client).values(client=None)
    once_theirs = tx.scalars(named.returning(task_alerts.c.task_id)).all()
    remove_alerts(tx, among(_row.id, once_theirs) | among(_row.job_id, replies))


def remove_alerts(tx: sa.Connection, which: sa.ColumnElement[bool]) -> None:
    """Of tasks that stay. If one was still to be sent, the worker writes it anew."""
    locked = sa.select(_row.id, tasks.SUBJECT).where(which, _row.inquiry_id.is_(None)).with_for_update()
    subjects = {subject: task_id for task_id, subject in tx.execute(locked)}
    untold = [subjects[one] for one in task_alert.remove(tx, subjects)]
    tx.execute(task_alerts.delete().where(among(task_alerts.c.task_id, untold)))


def redact(tx: sa.Connection, job_id: UUID, redactor: Redactor) -> None:
    for task in tx.execute(tables.tasks.select().where(_row.job_id == job_id)).mappings().all():
        blanked = {name: task[name] and redactor(task[name]) for name in _TEXTS}
        tx.execute(tables.tasks.update().where(_row.id == task["id"]).values(blanked))


def expire(db: Database, days: int, *, dry_run: bool) -> int:
    """People's own tasks that are in no file, and so would be reached by no erasure. 0 days is for ever."""
    if not days:
        return 0
    is_old = (
        tasks.IS_BY_A_PERSON & ~tasks.IS_SOMEBODYS & (_row.closed_at < sa.func.now() - timedelta(days=days))
    )
    with db.transaction() as tx:
        return len(tasks.find(tx, is_old)) if dry_run else tasks.delete(tx, is_old)
