"""Give replies that found no inquiry, or no clear one, another reading once more is known.

A reply may be in a worker's hands while an import commits. One lock orders the two: either the worker
commits first and the import finds its review, or the worker comes second and finds the new inquiries.
"""

from collections.abc import Collection, Sequence

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import array

from app.jobs.admin import control
from app.jobs.states import Status
from app.jobs.store.tables import jobs
from app.ledger import inquiries, tables
from app.reading.doubts import Doubt
from app.reading.matching.signals import Signal
from app.reading.model import Inquiry, Reading

_ABOUT_THE_MATCH = [
    Doubt.NO_INQUIRY.code,
    Doubt.WEAK_MATCH.code,
    Doubt.SEVERAL_INQUIRIES.code,
    Doubt.EVIDENCE_DISAGREES.code,
    Doubt.OTHER_ACCOUNT.code,
    Doubt.OTHER_PERSON.code,
    Doubt.NO_OFFER_MADE.code,
]
_LOCK = sa.func.hashtext("sortroom.rematching")

_WAITS = jobs.c.id.in_(sa.select(tables.reviews.c.job_id).where(tables.reviews.c.resolved_at.is_(None)))
_UNMATCHED = sa.and_(
    jobs.c.status == Status.COMPLETED, _WAITS, jobs.c.result["doubts"].has_any(array(_ABOUT_THE_MATCH))
)
# Left behind by an import that was cut off after it had stored its rows.
_OVERLOOKED = jobs.c.finished_at < sa.select(sa.func.max(tables.inquiries.c.imported_at)).scalar_subquery()


# Its proposal names an inquiry that has since become another client's.
_OUTDATED = sa.text("""
    jobs.id = ANY(ARRAY(
        SELECT job_id
        FROM reviews JOIN jobs AS its ON its.id = job_id, jsonb_array_elements(result -> 'claims') AS claim
        WHERE resolved_at IS NULL AND its.status = 'completed'
          AND its.started_at < (SELECT reassigned_at FROM inquiries WHERE id = claim ->> 'inquiry_id')
    ))
""")


def _due(list_changed: bool) -> sa.ColumnElement[bool]:
    return _UNMATCHED if list_changed else _UNMATCHED & _OVERLOOKED


def count(tx: sa.Connection, *, list_changed: bool) -> int:
    return tx.execute(sa.select(sa.func.count()).select_from(jobs).where(_due(list_changed))).scalar_one()


def queue(tx: sa.Connection, *, list_changed: bool) -> int:
    """Call it once the inquiries are committed. Waking a worker is left to the caller."""
    tx.execute(sa.select(sa.func.pg_advisory_xact_lock(_LOCK)))
    again = control.afresh("read again after an import")
    return sum(tx.execute(again.where(which)).rowcount for which in (_due(list_changed), _OUTDATED))


def queue_alike(tx: sa.Connection, decided: Reading) -> None:
    """The waiting replies that a person's decision may have taught us to match."""
    alike = (
        jobs.c.result["sender"].astext == decided.sender,
        jobs.c.result["references"].has_any(sa.literal(decided.references, sa.ARRAY(sa.Text))),
    )
    tx.execute(control.afresh("read again after a decision").where(_UNMATCHED, *alike))


def queue_unsure(tx: sa.Connection, sender: str) -> None:
    """This sender's replies that wait for want of confidence alone. A form that was just learned may fit."""
    unsure = jobs.c.result.contains({"sender": sender, "passes_checks": True, "decision": "review"})
    tx.execute(control.afresh("read again after a decision").where(_WAITS, unsure))


def queue_taught(
    tx: sa.Connection, inquiry_ids: Collection[str], signal: Signal = Signal.LEARNED_REFERENCE
) -> None:
    """The replies that a fact helped to book on these inquiries. Those that needed it go to a person."""
    if not inquiry_ids:
        return
    entries, these = tables.bookings.c, sa.any_(sa.literal(list(inquiry_ids), sa.ARRAY(sa.Text)))
    booked = sa.select(entries.job_id).where(entries.inquiry_id == these, entries.booked_by.is_(None))
    by_learning = jobs.c.result.contains({"candidates": [{"signals": [signal.value]}]})
    tx.execute(control.afresh("read again without a learned fact").where(jobs.c.id.in_(booked), by_learning))


def is_overtaken(
    tx: sa.Connection, reading: Reading, mail_keys: Collection[str], candidates: Sequence[Inquiry]
) -> bool:
    """Whether the match is in doubt and an import has changed its candidates. Ask before taking any lock."""
    if set(reading.doubts).isdisjoint(_ABOUT_THE_MATCH):
        return False
    tx.execute(sa.select(sa.func.pg_advisory_xact_lock_shared(_LOCK)))
    return list(inquiries.filed_under(tx, mail_keys)) != list(candidates)
