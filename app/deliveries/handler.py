"""The delivery job."""

from datetime import timedelta

from app.deliveries import smtp
from app.deliveries.outbox import KIND
from app.jobs.attempt import Attempt, JobKind
from app.settings import Settings

PATIENCE = timedelta(days=3)


def job_kind(settings: Settings) -> JobKind:
    def deliver(attempt: Attempt) -> None:
        mail = attempt.job.payload
        smtp.send(settings, attempt.job.id, mail["to"], mail["subject"], mail["text"])

    # No failure hook: a mail that could not be sent cannot be reported by mail.
    return JobKind(KIND, deliver, rank=1, patience=PATIENCE)
