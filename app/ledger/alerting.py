"""Alert the office to an urgent task: at once, and again as its date nears.

Each occasion is a row of `task_alerts`, written with its deliveries while the task is locked, so it is told
once whoever tries. After days with no worker, only the occasion that holds today is told.
"""

from collections.abc import Callable
from datetime import date
from uuid import UUID

import sqlalchemy as sa
import structlog
from sqlalchemy.dialects.postgresql import insert

from app.db import Database
from app.deliveries import task_alert
from app.deliveries.outbox import Outbox
from app.deliveries.task_alert import Alert
from app.ledger import tables, tasks, urgent_letters
from app.ledger.periods import Basis
from app.ledger.tables import task_alerts
from app.ledger.task_model import Source, Task
from app.reading.model import Reading
from app.settings import Settings

DAYS_BEFORE = (0, 1, 3, 7)
# After the earliest possible date, as the real one may be still to come; with no date, after opening.
DAYS_UNCONFIRMED = (1, 3, 7, 14)

_FIRST = "opened"
_row = tables.tasks.c
_IS_WATCHED = tasks.IS_OPEN & _row.urgent.is_not(None)

log = structlog.get_logger()


def letter_read(
    tx: sa.Connection, outbox: Outbox, job_id: UUID, reading: Reading, ticket_id: str | None
) -> None:
    """Call it for every reading that is urgent, whatever became of it."""
    urgent_letters.follow(tx, job_id, reading)
    its_task = tables.tasks.update().where(_row.job_id == job_id, urgent_letters.IS_ONE)
    tell(tx, outbox, tx.execute(its_task.values(ticket_id=ticket_id).returning(_row.id)).scalar_one())


def remind(
    db: Database, outbox: Outbox, today: date | None = None, stopping: Callable[[], bool] = lambda: False
) -> int:
    """Returns of how many tasks the office was told."""
    today = today or outbox.settings.today()
    told = sa.select(sa.func.array_agg(task_alerts.c.occasion)).where(task_alerts.c.task_id == _row.id)
    watched = sa.select(
        _row.id, _row.due, _row.due_basis, _row.opened_at, told.scalar_subquery().label("told")
    )
    with db.statements() as connection:
        rows = connection.execute(watched.where(_IS_WATCHED).order_by(_row.due)).all()
    count = 0
    for row in rows:
        occasions = _occasions(row.due, row.due_basis, outbox.settings.day_of(row.opened_at), today)
        if occasions - {*(row.told or ())} and not stopping():
            with db.transaction() as tx:
                is_new = tell(tx, outbox, row.id, today)
            if is_new:
                count += 1
                log.info("reminder queued", task_id=str(row.id))
    return count


def tell(tx: sa.Connection, outbox: Outbox, task_id: UUID, today: date | None = None) -> bool:
    """Whether there was anything new. The first alert also stands for the reminder of its day."""
    settings = outbox.settings
    today = today or settings.today()
    row = tx.execute(
        sa.select(_row.ticket_id).where(_row.id == task_id, _IS_WATCHED).with_for_update()
    ).first()
    if row is None:
        return False
    task = tasks.get(tx, task_id)
    occasions = _occasions(task.due, task.due_basis, settings.day_of(task.opened_at), today)
    rows = [{"task_id": task_id, "occasion": one, "client": task.client or None} for one in occasions]
    new = set(
        tx.scalars(
            insert(task_alerts).values(rows).on_conflict_do_nothing().returning(task_alerts.c.occasion)
        )
    )
    if not new:
        return False
    alert = _alert(settings, task, row.ticket_id, today, is_first=_FIRST in new)
    task_alert.call_off(tx, alert.about, only_reminders=True)  # what they say is out of date
    task_alert.add(tx, outbox, alert)
    return True


def _occasions(due: date | None, basis: str | None, opened_on: date, today: date) -> set[str]:
    """A reminder's names the date, so that a new date has reminders of its own."""
    if due is None or (due < today and basis == Basis.EARLIEST):
        passed = [days for days in DAYS_UNCONFIRMED if days <= (today - (due or opened_on)).days]
        return {_FIRST, *(f"{due or 'undated'} unconfirmed {days}" for days in passed[-1:])}
    if due < today:
        return {_FIRST, f"{due} overdue"}
    reached = [days for days in DAYS_BEFORE if (due - today).days <= days]
    return {_FIRST, *(f"{due} {days}" for days in reached[:1])}


def _alert(settings: Settings, task: Task, ticket_id: str | None, today: date, *, is_first: bool) -> Alert:
    days_left = (task.due - today).days if task.due else None
    if is_first:
        event, lead = task_alert.OPENED, "Urgent task" if task.source is Source.PERSON else "Urgent letter"
    elif days_left is None or (days_left < 0 and not task.is_due_sure):
        event, lead = task_alert.UNCONFIRMED, "Reminder"
    else:
        event, lead = task_alert.OVERDUE if days_left < 0 else task_alert.APPROACHING, "Reminder"
    facts = {
        "Task": task.title,
        "Client": f"{task.client_name} ({task.client})" if task.client else "not named yet",
        "Creditor": task.creditor_name,
        "Owner": task.owner,
        "The letter says": task.quote and f'"{task.quote}"',
    }
    home = settings.public_url
    return Alert(
        about=task.job_id or task.id,
        event=event,
        title=f"{lead}: {str(task.urgent).replace('_', ' ')}, {_when(days_left, task.is_due_sure)}",
        due=task.due_in_words,
        details=[f"{name}: {' '.join(fact.split())}" for name, fact in facts.items() if fact],
        link=f"{home.rstrip('/')}/clients/tasks/{task.id}" if home else f"task {task.id}",
        data=task.model_dump(mode="json") | {"days_left": days_left, "ticket_id": ticket_id},
        ticket_id=ticket_id,
    )


def _when(days_left: int | None, is_sure: bool) -> str:
    if days_left is None:
        return "date unknown"
    when = {0: "due today", 1: "due tomorrow"}.get(days_left, f"due in {days_left} days")
    return f"{'' if is_sure else 'may be '}{'overdue' if days_left < 0 else when}"
