"""What a handler raises to say how its attempt ended. Anything else is judged in `outcomes`."""

from datetime import UTC, datetime, timedelta
from uuid import UUID

from app.errors import SortroomError


def moment_in(seconds: float) -> str:
    return f"{datetime.now(UTC) + timedelta(seconds=seconds):%Y-%m-%dT%H:%M:%SZ}"


class JobError(SortroomError):
    """The message is stored, logged and mailed, so it holds ids and never a letter's text."""


class Wait(JobError):
    """The job cannot run yet, through no fault of its own. No attempt is counted."""

    def __init__(self, reason: str, seconds: float) -> None:
        super().__init__(reason)
        self.seconds = seconds

    @property
    def note(self) -> str:
        return f"{self} until {moment_in(self.seconds)}"


class Hold(Wait):
    """As `Wait`, but only a person can remove the cause. Whoever raises it tells them, once for all jobs."""

    @property
    def note(self) -> str:
        return f"{self} On hold until {moment_in(self.seconds)}"


class Throttled(Wait):
    """As `Wait`, but the lane's server has asked for the pause, so it holds for all of the lane's jobs."""


class Move(JobError):
    """The job belongs in another lane. It starts again there, and no attempt is counted."""

    def __init__(self, lane: str) -> None:
        super().__init__(f"moved to the lane {lane}")
        self.lane = lane


class Transient(JobError):
    """The attempt failed, and the next one may not."""

    def __init__(self, reason: str = "", not_before: float | None = None) -> None:
        super().__init__(reason)
        self.not_before = not_before  # in seconds, where the other side has named a time


class Refused(Transient):
    """The lane's server is there and has turned this job down. It may well take the others."""


class Permanent(JobError):
    """The job can never succeed as it is."""


class LeaseLost(JobError):
    """This attempt no longer owns the job. Drop its result and do not retry."""

    def __init__(self, job_id: UUID) -> None:
        super().__init__(f"job {job_id} was cancelled or taken over")
        self.job_id = job_id
