"""The delivery job. Each destination fails and retries by itself."""

from collections.abc import Callable
from datetime import timedelta
from functools import partial

import sqlalchemy as sa

from app.deliveries import actors, callback, mails, mongodb, zendesk_note
from app.deliveries.outbox import KIND, LETTERS, Outbox
from app.jobs.attempt import Attempt, JobKind
from app.jobs.store.leases import Job
from app.settings import Settings

PATIENCE = timedelta(days=3)


def job_kind(
    settings: Settings,
    send_letter: Callable[[Settings, Attempt], None],
    give_up_letter: Callable[[sa.Connection, Job, str], None],
) -> JobKind:
    """A letter's delivery changes the client's file, which the outbox knows nothing of."""
    senders: dict[str, Callable[[Attempt], None]] = {
        "smtp": partial(mails.send, settings),
        "callback": partial(callback.send, settings),
        "mongodb": partial(mongodb.send, settings),
        "zendesk": partial(zendesk_note.send, settings),
        LETTERS: partial(send_letter, settings),
    }

    def deliver(attempt: Attempt) -> None:
        senders[attempt.job.payload["destination"]](attempt)

    def on_failed(tx: sa.Connection, job: Job, error: str) -> None:
        if job.payload["destination"] == LETTERS:
            give_up_letter(tx, job, error)
        if job.payload["destination"] != "smtp":  # a mail that cannot be sent cannot be reported by mail
            Outbox(settings).alert(tx, job, error)

    return JobKind(
        KIND, deliver, rank=1, on_failed=on_failed, patience=PATIENCE, declare_actors=actors.declare
    )
