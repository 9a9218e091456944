"""The API of tasks and their deadlines."""

from typing import Literal
from uuid import UUID

from fastapi import APIRouter, Depends
from pydantic import BaseModel

from app.api.auth import Caller, administrator
from app.api.context import Ctx
from app.api.paging import PAGE_SIZE, Limit, Page
from app.clients import task_entries
from app.clients.fields import Text
from app.clients.task_entries import NewTask, TaskChanges
from app.deliveries.outbox import Outbox
from app.ledger import tasks
from app.ledger.tasks import Task

router = APIRouter(tags=["ledger"])


class Closing(BaseModel, extra="forbid"):
    note: Text = ""


@router.get("/tasks")
def list_tasks(
    ctx: Ctx,
    limit: Limit = PAGE_SIZE,
    cursor: UUID | None = None,
    owner: str | None = None,
    urgent: bool = False,
    status: Literal["open", "closed"] = "open",
) -> Page[Task]:
    """Urgent ones first, then by due date, then the oldest. With `urgent`, only the urgent ones."""
    with ctx.db.statements() as connection:
        return tasks.page(connection, limit, cursor, owner=owner, urgent=urgent, closed=status == "closed")


@router.post("/tasks")
def add_task(ctx: Ctx, by: Caller, task: NewTask) -> Task:
    """A task of your own. The office is alerted to an urgent one as it is to an urgent letter."""
    with ctx.queueing() as tx:
        return task_entries.add(tx, Outbox(ctx.settings), task, by)


@router.get("/tasks/{task_id}")
def show_task(ctx: Ctx, task_id: UUID) -> Task:
    with ctx.db.statements() as connection:
        return tasks.get(connection, task_id)


@router.patch("/tasks/{task_id}")
def change_task(ctx: Ctx, task_id: UUID, changes: TaskChanges) -> Task:
    """Confirm the day of service, set the date or the owner, or name the client."""
    with ctx.queueing() as tx:
        return task_entries.change(tx, Outbox(ctx.settings), task_id, changes)


@router.post("/tasks/{task_id}/close")
def close_task(ctx: Ctx, by: Caller, task_id: UUID, closing: Closing | None = None) -> Task:
    with ctx.db.transaction() as tx:
        return tasks.close(tx, task_id, by, closing.note if closing else None)


@router.post("/tasks/{task_id}/reopen")
def reopen_task(ctx: Ctx, task_id: UUID) -> Task:
    with ctx.db.transaction() as tx:
        return tasks.reopen(tx, task_id)


@router.delete("/tasks/{task_id}", status_code=204, dependencies=[Depends(administrator)])
def erase_task(ctx: Ctx, task_id: UUID) -> None:
    """Erase a task that a person made, with its alerts."""
    with ctx.db.transaction() as tx:
        task_entries.remove(tx, task_id)
