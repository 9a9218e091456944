"""The one task of an urgent letter. No reading or decision closes it, or undoes what a person entered."""

from typing import Any
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from app.db import storable
from app.jobs.store.tables import jobs
from app.ledger import periods
from app.ledger.record_tables import clients
from app.ledger.tables import inquiries, tasks
from app.reading.doubts import Doubt, is_only_a_guess
from app.reading.model import Decision, Reading, Urgent

KIND = "urgent_letter"
# As a literal, so that a prepared statement can use the partial index.
IS_ONE = tasks.c.kind == sa.literal_column(f"'{KIND}'")

_NOBODY = {"about_inquiry": None, "about_client": None}
_UNSURE_OF_THE_DEBT = {Doubt.SEVERAL_INQUIRIES.code, Doubt.OTHER_ACCOUNT.code}


def has_task(job_id: sa.ColumnElement[UUID], *, is_open: bool = False) -> sa.Exists:
    its_task = sa.exists().where(tasks.c.job_id == job_id, IS_ONE)
    return its_task.where(tasks.c.closed_at.is_(None)) if is_open else its_task


def follow(tx: sa.Connection, job_id: UUID, reading: Reading) -> None:
    its_task = (tasks.c.job_id == job_id) & IS_ONE
    if reading.urgent:
        new = sa.select(jobs.c.id, sa.literal(KIND), jobs.c.created_at).where(jobs.c.id == job_id)
        tx.execute(insert(tasks).from_select(["job_id", "kind", "opened_at"], new).on_conflict_do_nothing())
    task = tx.execute(tasks.select().where(its_task).with_for_update()).first()
    if task is None:
        return
    values: dict[str, Any] = {}
    if reading.urgent and not task.closed_at:
        values |= {"quote": storable(reading.urgent.quote)}
        if "urgent" not in task.entered:
            values |= {"urgent": reading.urgent.sort}
        if "dates" not in task.entered:
            values |= _dates(reading, reading.urgent, task)
    if "whom" not in task.entered:
        whom = _whom(tx, reading)
        # To put the letter aside without naming anyone does not take the deadline out of a file.
        if whom != _NOBODY or reading.decision is Decision.REVIEW:
            values |= whom
    if values:
        tx.execute(tasks.update().where(its_task).values(values))


def link(tx: sa.Connection, job_id: UUID, client: str) -> None:
    """A person has said whose the letter is. A task that is somebody's already stays so."""
    is_nobodys = tasks.c.about_inquiry.is_(None) & tasks.c.about_client.is_(None)
    named = {"about_client": client, "entered": sa.func.array_append(tasks.c.entered, "whom")}
    tx.execute(tasks.update().where(tasks.c.job_id == job_id, IS_ONE, is_nobodys).values(named))


def unlink(tx: sa.Connection, job_id: UUID, client: str) -> None:
    unnamed = {"about_client": None, "entered": sa.func.array_remove(tasks.c.entered, "whom")}
    tx.execute(tasks.update().where(tasks.c.job_id == job_id, tasks.c.about_client == client).values(unnamed))


def _dates(reading: Reading, urgent: Urgent, task: sa.Row[*tuple[Any, ...]]) -> dict[str, Any]:
    period = None if urgent.due else urgent.period or periods.USUAL.get(urgent.sort)
    # A date after the letter's arrival is misread, and would make the deadline look later than it is.
    dated = reading.dated if reading.dated and (reading.dated - task.opened_at.date()).days <= 1 else None
    due, basis = periods.before_service(urgent.due, dated, period)
    counted_by = period and period.model_dump()
    return {"stated_due": urgent.due, "dated": dated, "period": counted_by, "due": due, "due_basis": basis}


def _whom(tx: sa.Connection, reading: Reading) -> dict[str, Any]:
    """The inquiry, if just one fits. Otherwise the client, if all that may fit are theirs."""
    ids = {one.inquiry_id for one in reading.claims if one.inquiry_id}
    is_unsure = not _UNSURE_OF_THE_DEBT.isdisjoint(reading.doubts)
    if is_unsure:
        ids |= {one.inquiry_id for one in reading.candidates}
    found = tx.execute(sa.select(inquiries.c.id, inquiries.c.client).where(inquiries.c.id.in_(ids))).all()
    if is_only_a_guess(reading) or len({one.client for one in found}) != 1:
        return _NOBODY
    if len(found) == 1 and not is_unsure:
        return _NOBODY | {"about_inquiry": found[0].id}
    its_row = sa.select(clients.c.client).where(clients.c.client == found[0].client)
    return _NOBODY | {"about_client": tx.scalar(its_row)}
