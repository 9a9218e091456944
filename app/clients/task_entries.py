"""What people enter on tasks: their own tasks, and any task's date, owner and client."""

from datetime import date
from typing import Annotated, Any, Self
from uuid import UUID

import sqlalchemy as sa
from pydantic import BaseModel, BeforeValidator, Field, model_validator

from app.api import answers
from app.clients import register
from app.clients.fields import Day, Text
from app.deliveries import task_alert
from app.deliveries.outbox import Outbox
from app.errors import BadInput, Conflict, NotFound
from app.ledger import alerting, periods, tables, tasks
from app.ledger.periods import Basis
from app.ledger.task_model import Source, Task
from app.reading.model import Period, Step
from app.settings import Settings

_row = tables.tasks.c
_DATES = {"due", "served_on", "period"}
_WHOM = {"client", "inquiry_id"}


class TaskChanges(BaseModel, extra="forbid"):
    """What is left out stays as it is, and null empties it."""

    title: Text | None = None
    client: Text | None = None
    inquiry_id: Text | None = None
    owner: Text | None = None
    urgent: Annotated[Step | None, BeforeValidator(lambda typed: typed or None)] = None
    due: Day = Field(None, description="Sets the date outright. Null goes back to the letter's or the count.")
    served_on: Day = Field(None, description="The day of service, from which `period` is counted.")
    period: Period | None = None

    @model_validator(mode="after")
    def _has_one_source_for_its_date(self) -> Self:
        if self.due and self.served_on:
            raise ValueError("give either due or served_on")
        return self


class NewTask(TaskChanges):
    """It needs a `title` or a `note`."""

    note: Text | None = None

    @model_validator(mode="after")
    def _says_what_to_do(self) -> Self:
        if not (self.title or self.note):
            raise ValueError("give a title or a note")
        return self


def add(tx: sa.Connection, outbox: Outbox, new: NewTask, by: str) -> Task:
    said = {"title": new.title or new.note, "note": new.note or None}
    row = tables.tasks.insert().values(kind=Source.PERSON, opened_at=sa.func.now(), opened_by=by, **said)
    given = new.model_dump(exclude={*said}, exclude_none=True)
    return change(tx, outbox, tx.execute(row.returning(_row.id)).scalar_one(), TaskChanges(**given))


def change(tx: sa.Connection, outbox: Outbox, task_id: UUID, changes: TaskChanges) -> Task:
    row = tx.execute(tables.tasks.select().where(_row.id == task_id).with_for_update()).first()
    if row is None:
        raise NotFound(tasks.NO_SUCH_TASK)
    before, given = tasks.get(tx, task_id), changes.model_fields_set
    _refuse_what_cannot_change(before, changes)
    values: dict[str, Any] = {
        name: getattr(changes, name) or None for name in given & {"title", "owner", "urgent"}
    }
    entered = {*row.entered, *given & {"urgent"}}
    if given & _WHOM:
        values |= _whom(tx, changes)
        entered.add("whom")
    if given & _DATES:
        values |= _dates(outbox.settings, before, row.stated_due, changes)
        entered.add("dates")
    tx.execute(tables.tasks.update().where(_row.id == task_id).values(**values, entered=sorted(entered)))
    task = tasks.get(tx, task_id)
    if before.urgent and (task.due != before.due or not task.urgent):
        task_alert.call_off(tx, task.job_id or task.id, only_reminders=True)
    alerting.tell(tx, outbox, task_id)
    return task


def remove(tx: sa.Connection, task_id: UUID) -> None:
    task = tasks.get(tx, task_id)
    if task.source is not Source.PERSON:
        raise Conflict("This task belongs to a letter. Close it, or erase the letter's job.")
    if register.hold_on(tx, task.client):
        raise Conflict("This task belongs to a file that is held. Release the hold first.")
    tasks.delete(tx, _row.id == task_id)
    answers.forget(tx)


def _refuse_what_cannot_change(task: Task, changes: TaskChanges) -> None:
    given = changes.model_fields_set
    if task.closed_at and given - _WHOM:
        raise Conflict(tasks.CLOSED_ALREADY)
    if task.source is Source.REPLY and given & {*_WHOM, "urgent"}:
        raise BadInput("This task follows its reply. Decide the review again, or add a task of your own.")
    if task.source is Source.UNSENT_LETTER and given & _WHOM:
        raise BadInput("This task follows its letter. Add a task of your own.")
    if task.source is Source.URGENT_LETTER and "urgent" in given and not changes.urgent:
        raise BadInput("urgent: if the letter is not urgent, close its task.")
    if task.source is Source.PERSON and "title" in given and not changes.title:
        raise BadInput("title: say what is to be done.")


def _whom(tx: sa.Connection, changes: TaskChanges) -> dict[str, str | None]:
    if not changes.inquiry_id:
        client = register.person(tx, changes.client).client if changes.client else None
        return {"about_inquiry": None, "about_client": client}
    if changes.client not in (register.client_of(tx, changes.inquiry_id), None, ""):
        raise BadInput("inquiry_id: this inquiry is another client's. Take one from the client's file.")
    return {"about_inquiry": changes.inquiry_id, "about_client": None}


def _dates(settings: Settings, task: Task, stated: date | None, changes: TaskChanges) -> dict[str, Any]:
    """Of a date that was set outright and a day of service, the one that was given last holds."""
    given = changes.model_fields_set
    served_on = changes.served_on if "served_on" in given else task.served_on
    period = changes.period if "period" in given else task.period
    if served_on and not period and task.source is Source.PERSON and (sort := changes.urgent or task.urgent):
        period = periods.USUAL.get(sort)
    if changes.served_on and changes.served_on > settings.today():
        raise BadInput("served_on: this day is still to come. Give the day on which the letter was served.")
    if served_on and not period:
        raise BadInput("period: say how long it runs from the day of service, or set the date outright.")
    is_recounted = changes.served_on or (served_on and changes.period)
    stays = task.due_basis is Basis.PERSON and "due" not in given and not is_recounted
    due: date | None
    basis: Basis | None
    if changes.due or stays:
        due, basis = changes.due or task.due, Basis.PERSON
    elif served_on and period:
        due, basis = periods.counted(period, served_on, settings.holiday_region), Basis.COUNTED
    else:
        due, basis = periods.before_service(stated, task.dated, period)
    return {"served_on": served_on, "period": period and period.model_dump(), "due": due, "due_basis": basis}
