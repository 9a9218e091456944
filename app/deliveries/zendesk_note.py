"""The private note on a reply's ticket: what was booked, or why it waits."""

import hashlib
from collections.abc import Sequence
from typing import Any
from uuid import UUID

import sqlalchemy as sa

from app.deliveries.outbox import Outbox
from app.jobs.attempt import Attempt
from app.jobs.errors import Transient
from app.jobs.states import Status
from app.jobs.store import holds
from app.settings import Settings
from app.zendesk import notes
from app.zendesk.client import connect
from app.zendesk.errors import Gone, Rejected

DESTINATION = "zendesk"


def booked(tx: sa.Connection, outbox: Outbox, ticket_id: str, job_id: UUID, entries: Sequence[str]) -> None:
    _add(tx, outbox, ticket_id, job_id, "Sortroom booked this reply:", entries, "sortroom_booked")


def waits(tx: sa.Connection, outbox: Outbox, ticket_id: str, job_id: UUID, reasons: Sequence[str]) -> None:
    _add(
        tx,
        outbox,
        ticket_id,
        job_id,
        "This reply waits for a person in Sortroom:",
        reasons,
        "sortroom_review",
    )


def _add(
    tx: sa.Connection,
    outbox: Outbox,
    ticket_id: str,
    job_id: UUID,
    title: str,
    items: Sequence[str],
    tag: str,
) -> None:
    result = "\n".join([title, "", *(f"- {notes.plain(item)}" for item in items)])
    note: dict[str, Any] = {
        "ticket_id": ticket_id,
        "job_id": str(job_id),
        "text": f"{result}\n\nSee {outbox.settings.link_to(job_id)}",
        "tags": ["sortroom", tag],
    }
    key = f"{DESTINATION}:{job_id}:{hashlib.sha256(result.encode()).hexdigest()[:16]}"
    outbox.add(tx, DESTINATION, note, key=key)


def send(settings: Settings, attempt: Attempt) -> None:
    if (client := connect(settings)) is None:
        raise Transient("Zendesk is not set up for this worker. Set ZENDESK_URL and its credentials.")
    note = attempt.job.payload
    try:
        with holds.reported(attempt.db, Outbox(settings).alert_hold):
            notes.write(client, note["ticket_id"], attempt.job.id, note["text"], note["tags"])
    except (Gone, Rejected) as refusal:
        with attempt.transaction():
            attempt.finish({"reason": str(refusal)}, Status.SKIPPED)
