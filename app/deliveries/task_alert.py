"""One alert about an urgent task, to each destination. An earlier version can deliver it too."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

import sqlalchemy as sa

from app.db import storable
from app.deliveries import zendesk_note
from app.deliveries.outbox import KIND, Outbox, Topic
from app.deliveries.tables import notices
from app.jobs.states import OPEN, Status
from app.jobs.store.tables import jobs

OPENED = "deadline.opened"
APPROACHING = "deadline.approaching"
OVERDUE = "deadline.overdue"
UNCONFIRMED = "deadline.unconfirmed"

_TOPIC = "deadline"


@dataclass(frozen=True)
class Alert:
    about: UUID
    """The letter's job, or else the task. Export and erasure find a delivery by it."""
    event: str
    title: str
    """It names nobody, and nor does `due`."""
    due: str
    details: list[str]
    link: str
    data: dict[str, Any]
    ticket_id: str | None


def add(tx: sa.Connection, outbox: Outbox, alert: Alert) -> None:
    settings, marks = outbox.settings, {"job_id": str(alert.about), "alert": alert.event}
    if settings.smtp_host:
        # The notice is taken from the start, so it waits for no summary and joins none.
        mail = {"topic": Topic.REVIEW.value, "notice_id": 0, "subject": alert.title}
        text = "\n\n".join([alert.title, alert.due, "\n".join(alert.details), ""])
        notice = {"topic": _TOPIC, "heading": storable(text), "line": alert.link, "job_id": alert.about}
        mail_id = outbox.add(tx, "smtp", mail | marks)
        tx.execute(notices.insert().values(**notice, mail_id=mail_id, taken_at=sa.func.now()))
    if settings.callback_url and settings.callback_deadlines:
        body = {"type": alert.event, "timestamp": datetime.now(UTC).isoformat(), "data": alert.data}
        outbox.add(tx, "callback", {"body": body} | marks)
    if settings.has_zendesk and alert.ticket_id:
        tags = ["sortroom", "sortroom_urgent", *(["sortroom_review"] if alert.event == OPENED else [])]
        text = f"{alert.title}\n\n{alert.due}\n\nSee {alert.link}"
        note = {"ticket_id": alert.ticket_id, "text": text, "tags": tags}
        outbox.add(tx, zendesk_note.DESTINATION, note | marks)


def call_off(tx: sa.Connection, about: UUID, *, only_reminders: bool = False) -> None:
    """Those that still wait for a destination that is down."""
    waiting = jobs.update().where(_of([about]), jobs.c.status.in_((Status.QUEUED, Status.SCHEDULED)))
    if only_reminders:
        waiting = waiting.where(jobs.c.payload["alert"].astext != OPENED)
    tx.execute(waiting.values(status=Status.CANCELLED, note="its task changed", finished_at=sa.func.now()))


def remove(tx: sa.Connection, about: Collection[UUID]) -> set[UUID]:
    """Sent or not. Returns those that had one still to be sent."""
    if not about:
        return set()
    gone = tx.execute(
        jobs.delete().where(_of(about)).returning(jobs.c.payload["job_id"], jobs.c.status)
    ).all()
    tx.execute(notices.delete().where(notices.c.job_id.in_(about), notices.c.topic == _TOPIC))
    return {UUID(one) for one, status in gone if status in OPEN}


def _of(about: Collection[UUID]) -> sa.ColumnElement[bool]:
    payload = jobs.c.payload
    return sa.and_(
        jobs.c.kind == KIND, payload["job_id"].astext.in_(map(str, about)), payload.has_key("alert")
    )
