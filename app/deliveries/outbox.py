"""Write a delivery in the transaction that caused it. A destination that is not set up gets none."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from typing import Any
from uuid import UUID

import sqlalchemy as sa

from app.db import storable
from app.deliveries.tables import notices
from app.jobs.queue import enqueue
from app.jobs.store.leases import Job
from app.settings import Settings

KIND = "delivery"
LETTERS = "letters"  # The destination, and the lane, of what goes to creditors.


class Topic(StrEnum):
    FAILURE = "failure"
    HOLD = "hold"
    REVIEW = "review"
    BOOKING = "booking"
    DIGEST = "digest"


def client_heading(name: str, reference: str) -> str:
    return f"{name} ({reference})"


@dataclass(frozen=True)
class Outbox:
    settings: Settings

    def add(
        self,
        tx: sa.Connection,
        destination: str,
        payload: dict[str, Any],
        *,
        key: str | None = None,
        at: datetime | None = None,
    ) -> UUID:
        return enqueue(
            tx, KIND, payload | {"destination": destination}, key=key, at=at, lane=destination
        ).job_id

    def alert(self, tx: sa.Connection, job: Job, error: str) -> None:
        """Tell the administrator that a job has failed for good."""
        link = f": {self.settings.link_to(job.id)}" if self.settings.public_url else ""
        self._notice(tx, Topic.FAILURE, error, f"{job.kind} job {job.id}{link}", job.id)

    def alert_hold(self, tx: sa.Connection, cause: str) -> None:
        """Tell the administrator that jobs wait for them."""
        self._notice(
            tx, Topic.HOLD, cause, "The jobs that need it go on by themselves once that is put right."
        )

    def review_waits(self, tx: sa.Connection, reasons: str, line: str, job_id: UUID | None = None) -> None:
        self._notice(tx, Topic.REVIEW, reasons, line, job_id)

    def booked_by_itself(self, tx: sa.Connection, client: str, line: str, job_id: UUID | None = None) -> None:
        if self.settings.booking_notices == "each":
            self._notice(tx, Topic.BOOKING, client, line, job_id)
        elif self.settings.booking_notices == "daily":
            now = datetime.now(UTC)
            due = now.replace(hour=self.settings.digest_hour_utc, minute=0, second=0, microsecond=0)
            self._notice(
                tx, Topic.DIGEST, client, line, job_id, at=due if due > now else due + timedelta(days=1)
            )

    @property
    def mirrors_bookings(self) -> bool:
        return bool(self.settings.callback_url or self.settings.mongodb_url)

    def mirror(self, tx: sa.Connection, event: str, booking: dict[str, Any], balance: dict[str, Any]) -> None:
        """Pass a new entry, and the balance that it leaves, to the office's own systems."""
        if self.settings.callback_url:
            body = {"type": event, "timestamp": booking["booked_at"], "data": booking | {"balance": balance}}
            self.add(tx, "callback", {"inquiry_id": booking["inquiry_id"], "body": body})
        self.copy(tx, balance)

    def copy(self, tx: sa.Connection, balance: dict[str, Any], *, is_amended: bool = False) -> None:
        """An amended balance has no new version, and takes the place of the one that has the same."""
        if self.settings.mongodb_url:
            copy = {"inquiry_id": balance["inquiry_id"], "balance": balance, "is_amended": is_amended}
            self.add(tx, "mongodb", copy)

    def _notice(
        self,
        tx: sa.Connection,
        topic: Topic,
        heading: str,
        line: str,
        job_id: UUID | None = None,
        at: datetime | None = None,
    ) -> None:
        # Each notice has a job, so none can be left behind. The job is skipped if another's mail has told it.
        if self.settings.smtp_host:
            notice = notices.insert().values(
                topic=topic.value, heading=storable(heading), line=storable(line), job_id=job_id
            )
            notice_id = tx.scalar(notice.returning(notices.c.id))
            self.add(tx, "smtp", {"topic": topic.value, "notice_id": notice_id}, at=at)
