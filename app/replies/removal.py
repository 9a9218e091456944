"""Remove a job whole, or empty it where a booking or a task still points to it."""

from collections.abc import Callable, Collection
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from app.deliveries import outbox
from app.deliveries.tables import notices
from app.jobs.states import OPEN, Status
from app.jobs.store.tables import job_files, jobs
from app.ledger.record_tables import proposals
from app.ledger.tables import reviews
from app.reading.model import Reading
from app.replies.accept import KIND
from app.replies.tables import removed_mail, replies

_NOT_FROM_THE_MAIL = {
    "sender",
    "dated",
    "kind",
    "decision",
    "reasons",
    "doubts",
    "claims",
    "read_by",
    "confidence",
    "layout_id",
}


def among(column: sa.ColumnElement[UUID], job_ids: Collection[UUID]) -> sa.ColumnElement[bool]:
    return column == sa.any_(sa.literal(list(job_ids), sa.ARRAY(sa.Uuid)))


def remove(tx: sa.Connection, job_ids: Collection[UUID], *, spares_files: bool = False) -> None:
    """Its files, events, review and search entry go with it. A worker that runs it can write no more.

    The scan or the archive that brought it with other letters is emptied, unless `spares_files`.
    """
    if not spares_files and (brought_by := _files_of(tx, job_ids)):
        empty(tx, brought_by)
    _keep_out(tx, job_ids)
    tx.execute(jobs.delete().where(among(jobs.c.id, job_ids)))


def empty(tx: sa.Connection, job_ids: Collection[UUID], *, spares_files: bool = False) -> None:
    """Of these replies there stay the sender, the figures and their quotes. Of a file, only its job."""
    if not spares_files and (brought_by := _files_of(tx, job_ids)):
        empty(tx, brought_by)
    _keep_out(tx, job_ids)
    these = jobs.update().where(among(jobs.c.id, job_ids))
    stopped = {"status": Status.CANCELLED, "finished_at": sa.func.now(), "lease": None, "lease_ends_at": None}
    tx.execute(these.where(jobs.c.status.in_(OPEN)).values(stopped))
    source = sa.func.jsonb_build_object("source", jobs.c.payload["source"])
    tx.execute(these.values(key=None, payload=source, emptied_at=sa.func.now()))
    unchecked = reviews.c.is_spot_check & reviews.c.resolved_at.is_(None)
    tx.execute(reviews.delete().where(among(reviews.c.job_id, job_ids), unchecked))
    for table in (job_files, proposals):
        tx.execute(table.delete().where(among(table.c.job_id, job_ids)))
    tx.execute(
        replies.update().where(among(replies.c.job_id, job_ids)).values(subject="", excerpt="", words="")
    )
    for job_id in job_ids:
        rewrite(tx, job_id, _emptied)


def _emptied(reading: Reading) -> Reading:
    if reading.letters:
        return Reading(kind=reading.kind, decision=reading.decision)
    return Reading(**reading.model_dump(include=_NOT_FROM_THE_MAIL))


def _files_of(tx: sa.Connection, job_ids: Collection[UUID]) -> set[UUID]:
    """Those that brought these letters."""
    file_id = jobs.c.payload["file"].astext
    return set(
        map(UUID, tx.scalars(sa.select(file_id).where(among(jobs.c.id, job_ids), file_id.is_not(None))))
    )


def rewrite(tx: sa.Connection, job_id: UUID, change: Callable[[Reading], Reading]) -> None:
    """Change a reply's reading, and a person's decision on it."""
    review, job = reviews.c.job_id == job_id, jobs.c.id == job_id
    for column, row in ((reviews.c.resolution, review), (jobs.c.result, job)):
        stored = tx.scalar(sa.select(column).where(row).with_for_update())
        if isinstance(stored, dict) and "decision" in stored:
            changed = change(Reading(**stored)).model_dump(mode="json")
            tx.execute(column.table.update().where(row).values({column: changed}))


def remove_deliveries(tx: sa.Connection, job_ids: Collection[UUID]) -> None:
    """The notes and the lines of mail about these replies, sent or not."""
    written = [str(job_id) for job_id in job_ids]
    tx.execute(jobs.delete().where(jobs.c.kind == outbox.KIND, jobs.c.payload["job_id"].astext.in_(written)))
    # The mail's own job stays, as it may carry other notices. It has only their ids.
    tx.execute(notices.delete().where(among(notices.c.job_id, job_ids)))


def _keep_out(tx: sa.Connection, job_ids: Collection[UUID]) -> None:
    """So that no webhook, sweep or mailbox takes these mails in again."""
    known = sa.select(sa.func.fingerprint(jobs.c.key))
    known = known.where(among(jobs.c.id, job_ids), jobs.c.kind == KIND, jobs.c.key.is_not(None))
    tx.execute(insert(removed_mail).from_select(["fingerprint"], known).on_conflict_do_nothing())
