"""Write a delivery in the transaction that caused it. A destination that is not set up gets none."""

from dataclasses import dataclass

import sqlalchemy as sa

from app.jobs.leases import Job
from app.jobs.queue import enqueue
from app.settings import Settings

KIND = "delivery"


@dataclass(frozen=True)
class Outbox:
    settings: Settings

    def alert(self, tx: sa.Connection, job: Job, error: str) -> None:
        """Tell the administrator that a job has failed for good."""
        text = (
            f"The {job.kind} job {job.id} has failed.\n\n{error}\n\n"
            f"Nothing is lost. Once the cause is gone, run it again:\n\n    sortroom jobs retry {job.id}\n"
        )
        self._mail(tx, self.settings.admin_email, f"A {job.kind} job failed: {job.id}", text, priority=-1)

    def alert_hold(self, tx: sa.Connection, cause: str) -> None:
        """Tell the administrator that jobs wait for them."""
        text = f"{cause}\n\nJobs that need the model are on hold, and go on by themselves once it answers.\n"
        self._mail(tx, self.settings.admin_email, "Calls to the model are on hold", text, priority=-1)

    def notify(self, tx: sa.Connection, subject: str, text: str) -> None:
        """Tell the office."""
        self._mail(tx, self.settings.office_email or self.settings.admin_email, subject, text)

    def _mail(self, tx: sa.Connection, to: str | None, subject: str, text: str, priority: int = 0) -> None:
        if self.settings.smtp_host:
            mail = {"destination": "smtp", "to": to, "subject": subject, "text": text}
            enqueue(tx, KIND, mail, priority=priority)
