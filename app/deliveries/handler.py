"""The delivery job. Each destination fails and retries by itself."""

import random
import threading
from collections.abc import Callable
from datetime import timedelta
from functools import partial

import sqlalchemy as sa

from app.deliveries import callback, mails, mongodb, zendesk_note
from app.deliveries.outbox import KIND, Outbox
from app.jobs.attempt import Attempt, JobKind
from app.jobs.errors import Wait
from app.jobs.store.leases import Job
from app.settings import Settings

PATIENCE = timedelta(days=3)
TURN_SECONDS = 0.5


def job_kind(settings: Settings) -> JobKind:
    senders: dict[str, Callable[[Attempt], None]] = {
        "smtp": partial(mails.send, settings),
        "callback": partial(callback.send, settings),
        "mongodb": partial(mongodb.send, settings),
        "zendesk": partial(zendesk_note.send, settings),
    }
    # One at a time to each, so that a server that hangs takes one slot and leaves the rest to replies.
    in_use = {destination: threading.Lock() for destination in senders}

    def deliver(attempt: Attempt) -> None:
        job = attempt.job
        destination = job.payload["destination"]
        if not in_use[destination].acquire(timeout=TURN_SECONDS):
            age = (job.started_at - job.enqueued_at).total_seconds()
            seconds = min(max(age / 4, 1), settings.max_backoff_seconds) * random.uniform(0.5, 1)
            raise Wait(f"waiting for its turn at {destination}", seconds)
        try:
            senders[destination](attempt)
        finally:
            in_use[destination].release()

    def on_failed(tx: sa.Connection, job: Job, error: str) -> None:
        if job.payload["destination"] != "smtp":  # a mail that cannot be sent cannot be reported by mail
            Outbox(settings).alert(tx, job, error)

    return JobKind(KIND, deliver, rank=1, on_failed=on_failed, patience=PATIENCE)
