"""Remove what has outlived its use. Nothing that waits for a person, has failed or is held ever expires."""

from collections.abc import Callable, Collection, Iterator
from datetime import timedelta
from uuid import UUID

import sqlalchemy as sa
import structlog
from pydantic import BaseModel, Field

from app.clients import mentions
from app.db import Database
from app.deliveries import outbox
from app.deliveries.tables import notices
from app.documents import accept as documents
from app.documents.tables import leaves
from app.jobs.states import Status
from app.jobs.store.tables import job_files, jobs
from app.ledger.tables import bookings, holds, reviews, tasks
from app.ledger.tasks import IS_SOMEBODYS
from app.privacy import task_traces
from app.replies import accept as replies
from app.replies import removal
from app.settings import Settings

EVERY_SECONDS = 6 * 3600
BATCH = 200

_ENDED_WELL = jobs.c.status.in_((Status.COMPLETED, Status.NOT_CREDITOR_REPLY, Status.SKIPPED))
_IS_FILED = sa.exists().where(bookings.c.job_id == jobs.c.id) | sa.exists().where(
    tasks.c.job_id == jobs.c.id, IS_SOMEBODYS
)

log = structlog.get_logger()


class Expired(BaseModel):
    dry_run: bool
    ignored_mail: int = Field(0, description="Removed whole, by `KEEP_IGNORED_DAYS`.")
    payloads: int = Field(0, description="Of deliveries and documents, by `KEEP_PAYLOADS_DAYS`.")
    originals: int = Field(0, description="Of replies that back a booking or task, by `KEEP_ORIGINALS_DAYS`.")
    tasks: int = Field(0, description="People's own, closed and in no file, by `KEEP_IGNORED_DAYS`.")
    held: int = Field(0, description="Replies that are due, but belong to a file that is held.")


def expire(
    db: Database, settings: Settings, *, dry_run: bool = False, stopping: Callable[[], bool] = lambda: False
) -> Expired:
    """Each batch commits by itself. Running it twice, or twice at once, is safe."""
    report = Expired(dry_run=dry_run)
    is_reply = (jobs.c.kind == replies.KIND) & ~jobs.c.payload.has_key("letters")
    has_a_payload = jobs.c.kind.in_((outbox.KIND, documents.KIND))
    rules = (
        (
            "ignored_mail",
            settings.keep_ignored_days,
            is_reply & ~_IS_FILED,
            removal.remove,
        ),
        ("payloads", settings.keep_payloads_days, has_a_payload, _empty_payloads),
        (
            "originals",
            settings.keep_originals_days,
            is_reply & _IS_FILED,
            removal.empty,
        ),
    )
    for name, days, which, act in rules:
        if not days:  # kept for ever
            continue
        for tx, due in _batches(db, which & _is_older(days), stopping):
            free = due if name == "payloads" else _not_held(tx, due)
            report.held += len(due) - len(free)
            setattr(report, name, getattr(report, name) + len(free))
            if not dry_run:
                act(tx, free)
    report.tasks = task_traces.expire(db, settings.keep_ignored_days, dry_run=dry_run)
    if settings.keep_payloads_days and not dry_run:
        with db.statements() as connection:
            told = notices.c.taken_at < sa.func.now() - timedelta(days=settings.keep_payloads_days)
            connection.execute(notices.delete().where(told))
    log.info("retention applied", **report.model_dump())
    return report


def _is_older(days: int) -> sa.ColumnElement[bool]:
    """The time counts from the last thing that a worker or a person did with it."""
    cutoff = sa.func.now() - timedelta(days=days)
    drawn_at = sa.case((reviews.c.is_spot_check, reviews.c.created_at))  # Nobody has to make a spot check.
    decided_at = sa.func.coalesce(reviews.c.resolved_at, drawn_at)
    in_use = (
        sa.exists().where(row.c.job_id == jobs.c.id, done.is_(None) | (done >= cutoff))
        for row, done in ((reviews, decided_at), (tasks, tasks.c.closed_at))
    )
    return sa.and_(_ENDED_WELL, jobs.c.emptied_at.is_(None), jobs.c.finished_at < cutoff, ~sa.or_(*in_use))


def _batches(
    db: Database, due: sa.ColumnElement[bool], stopping: Callable[[], bool]
) -> Iterator[tuple[sa.Connection, list[UUID]]]:
    last = UUID(int=0)
    query = sa.select(jobs.c.id).where(due, jobs.c.parent_id.is_(None)).order_by(jobs.c.id).limit(BATCH)
    while not stopping():
        with db.transaction() as tx:
            batch = list(tx.scalars(query.where(jobs.c.id > last).with_for_update(skip_locked=True)))
            if not batch:
                return
            yield tx, batch
        last = batch[-1]


def _not_held(tx: sa.Connection, job_ids: list[UUID]) -> list[UUID]:
    held = set(tx.scalars(sa.select(holds.c.client)))
    return [one for one in job_ids if not held or held.isdisjoint(mentions.concern(tx, one).anyone)]


def _empty_payloads(tx: sa.Connection, job_ids: Collection[UUID]) -> None:
    """A document keeps its name and its records, and loses its file and its text."""
    these = jobs.update().where(removal.among(jobs.c.id, job_ids))
    destination = sa.func.jsonb_build_object("destination", jobs.c.payload["destination"])
    tx.execute(these.where(jobs.c.kind == outbox.KIND).values(payload=destination))
    tx.execute(these.where(jobs.c.kind == documents.KIND).values(key=None))
    tx.execute(these.values(emptied_at=sa.func.now()))
    tx.execute(job_files.delete().where(removal.among(job_files.c.job_id, job_ids)))
    tx.execute(leaves.update().where(removal.among(leaves.c.job_id, job_ids)).values(text=""))
