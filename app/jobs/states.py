"""A job's statuses. The moves between them are policed by the trigger `jobs_moved`, in the database."""

from enum import StrEnum


class Status(StrEnum):
    RECEIVED = "received"
    QUEUED = "queued"
    SCHEDULED = "scheduled"
    PROCESSING = "processing"
    COMPLETED = "completed"
    NOT_CREDITOR_REPLY = "not_creditor_reply"
    SKIPPED = "skipped"
    FAILED = "failed"
    CANCELLED = "cancelled"


WAITING = (Status.QUEUED, Status.SCHEDULED)
OPEN = (*WAITING, Status.PROCESSING)
