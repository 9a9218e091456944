"""What the office has to do: for a reply that books nothing, for an urgent letter, or on a person's word.

Deciding the review does not close a task.
"""

from collections.abc import Collection, Mapping
from typing import Any
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from app.api.paging import Page
from app.deliveries import task_alert
from app.errors import Conflict, NotFound
from app.jobs.store.tables import jobs
from app.ledger import task_order, urgent_letters
from app.ledger.record_tables import clients
from app.ledger.tables import inquiries, tasks
from app.ledger.task_model import Source
from app.ledger.task_model import Task as Task
from app.reading.doubts import is_only_a_guess
from app.reading.model import Decision, Kind, Reading

KINDS = (Kind.QUESTION, Kind.BOUNCE, Kind.HANDED_OVER, Kind.COUNTER_OFFER)
NO_SUCH_TASK = "There is no such task. Take an id from the list of tasks."
CLOSED_ALREADY = "This task is closed already."

IS_OPEN = tasks.c.closed_at.is_(None)
IS_SOMEBODYS = sa.func.num_nonnulls(*tasks.c["inquiry_id", "about_inquiry", "about_client"]) > 0
IS_BY_A_PERSON = tasks.c.kind == Source.PERSON.value
# What its alerts are filed under in the outbox.
SUBJECT = sa.func.coalesce(tasks.c.job_id, tasks.c.id)

# A reply's task leaves the file with its inquiry. A deadline or a person's own task does not.
_REMOVED = sa.select(inquiries.c.id).where(inquiries.c.removed_at.is_not(None)).correlate(None)
_IS_SHOWN = tasks.c.inquiry_id.is_(None) | tasks.c.inquiry_id.not_in(_REMOVED)
_TASKS = (
    sa.select(
        tasks,
        inquiries.c.id.label("inquiry"),
        sa.func.coalesce(inquiries.c.client, clients.c.client, "").label("client"),
        sa.func.coalesce(inquiries.c.client_name, clients.c.name, "").label("client_name"),
        sa.func.coalesce(inquiries.c.creditor_name, "").label("creditor_name"),
    )
    .select_from(tasks)
    .outerjoin(inquiries, inquiries.c.id == sa.func.coalesce(tasks.c.inquiry_id, tasks.c.about_inquiry))
    .outerjoin(clients, clients.c.client == tasks.c.about_client)
    .where(_IS_SHOWN)
    .order_by(*task_order.ORDER)
)


def follow(tx: sa.Connection, job_id: UUID, reading: Reading | None) -> None:
    """Bring a reply's open tasks in step with what it is now taken to say. An urgent letter's stays."""
    # An urgent letter is no question or counter-offer until a person says so.
    is_unsettled = reading and (
        is_only_a_guess(reading) or (reading.urgent and reading.decision is Decision.REVIEW)
    )
    claims = reading.claims if reading and not is_unsettled else []
    said = {(one.inquiry_id, str(reading.kind_of(one))) for one in claims if reading and one.inquiry_id}
    wanted = sorted(one for one in said if one[1] in KINDS)
    is_wanted = sa.tuple_(tasks.c.inquiry_id, tasks.c.kind).in_(wanted) | urgent_letters.IS_ONE
    tx.execute(tasks.delete().where(tasks.c.job_id == job_id, IS_OPEN, ~is_wanted))
    for inquiry_id, kind in wanted:
        task = sa.select(jobs.c.id, inquiries.c.id, sa.literal(kind), jobs.c.created_at)
        task = task.join_from(jobs, inquiries, inquiries.c.id == inquiry_id).where(jobs.c.id == job_id)
        columns = ["job_id", "inquiry_id", "kind", "opened_at"]
        tx.execute(insert(tasks).from_select(columns, task).on_conflict_do_nothing())
    if reading:
        urgent_letters.follow(tx, job_id, reading)


def discard(tx: sa.Connection, job_id: UUID) -> None:
    """For a job whose pages other jobs take over. A deadline that a person has worked on stays."""
    follow(tx, job_id, None)
    is_untouched = (sa.func.cardinality(tasks.c.entered) == 0) & tasks.c.owner.is_(None)
    delete(tx, (tasks.c.job_id == job_id) & IS_OPEN & is_untouched)


def delete(tx: sa.Connection, which: sa.ColumnElement[bool]) -> int:
    """With their alerts, sent or not."""
    tx.execute(sa.text("SET LOCAL sortroom.deleting_tasks = on"))  # see the trigger `tasks_keep_deadlines`
    gone = tx.execute(tasks.delete().where(which).returning(SUBJECT, tasks.c.inquiry_id)).all()
    task_alert.remove(tx, [subject for subject, of_a_reply in gone if not of_a_reply])
    return len(gone)


def _task(row: Mapping[Any, Any]) -> Task:
    source, kind = (Source.REPLY, row["kind"]) if row["inquiry_id"] else (row["kind"], Kind.QUESTION)
    kind = Kind.BOUNCE if source == Source.UNSENT_LETTER else kind
    return Task(**{**row, "source": source, "kind": kind, "inquiry_id": row["inquiry"] or ""})


def find(tx: sa.Connection, *conditions: sa.ColumnElement[bool], limit: int | None = None) -> list[Task]:
    """The most pressing first."""
    return [_task(row) for row in tx.execute(_TASKS.where(*conditions).limit(limit)).mappings()]


def get(tx: sa.Connection, task_id: UUID) -> Task:
    for task in find(tx, tasks.c.id == task_id):
        return task
    raise NotFound(NO_SUCH_TASK)


def on(inquiry_ids: Collection[str], client: str | None = None) -> sa.ColumnElement[bool]:
    on_these = tasks.c.inquiry_id.in_(inquiry_ids) | tasks.c.about_inquiry.in_(inquiry_ids)
    return on_these | (tasks.c.about_client == client) if client else on_these


def of(tx: sa.Connection, inquiry_ids: Collection[str], client: str | None = None) -> list[Task]:
    """Closed ones too. With `client`, also those of theirs that are on no inquiry."""
    return find(tx, on(inquiry_ids, client))


def of_urgent_letters(tx: sa.Connection, job_ids: Collection[UUID]) -> dict[UUID | None, Task]:
    return {one.job_id: one for one in find(tx, tasks.c.job_id.in_(job_ids), urgent_letters.IS_ONE)}


def page(
    tx: sa.Connection,
    limit: int,
    cursor: UUID | None = None,
    *,
    owner: str | None = None,
    urgent: bool = False,
    closed: bool = False,
) -> Page[Task]:
    places = sa.select(*task_order.ORDER).where(~IS_OPEN if closed else IS_OPEN, _IS_SHOWN)
    if cursor:
        places = places.where(task_order.after(tx, cursor))
    if owner:
        places = places.where(sa.func.lower(tasks.c.owner) == sa.func.lower(owner))
    if urgent:
        places = places.where(tasks.c.urgent.is_not(None))
    found = tx.execute(places.order_by(*task_order.ORDER).limit(limit + 1)).all()
    last = str(task_order.cursor_at(*found[limit - 1])) if len(found) > limit else None
    return Page[Task](items=find(tx, tasks.c.id.in_([one.id for one in found[:limit]])), next=last)


def count(tx: sa.Connection, *, urgent: bool = False) -> int:
    which = tasks.c.urgent.is_not(None) if urgent else _IS_SHOWN
    return tx.execute(sa.select(sa.func.count()).select_from(tasks).where(IS_OPEN, which)).scalar_one()


def close(tx: sa.Connection, task_id: UUID, by: str, note: str | None = None) -> Task:
    """A note that a person gave their own task is added to, and not replaced."""
    said = sa.literal(note or None, sa.Text)
    both = sa.func.nullif(sa.func.concat_ws(" · ", tasks.c.note, said), "")
    closed = {
        "closed_at": sa.func.now(),
        "closed_by": by,
        "note": sa.case((IS_BY_A_PERSON, both), else_=said),
    }
    task = _change(tx, task_id, IS_OPEN, closed, CLOSED_ALREADY)
    if task.urgent:
        task_alert.call_off(tx, task.job_id or task.id)
    return task


def reopen(tx: sa.Connection, task_id: UUID) -> Task:
    return _change(
        tx, task_id, ~IS_OPEN, {"closed_at": None, "closed_by": None}, "This task is open already."
    )


def _change(
    tx: sa.Connection, task_id: UUID, may: sa.ColumnElement[bool], values: Mapping[str, object], refusal: str
) -> Task:
    changed = tx.execute(tasks.update().where(tasks.c.id == task_id, may).values(**values)).rowcount
    task = get(tx, task_id)
    if not changed:
        raise Conflict(refusal)
    return task
