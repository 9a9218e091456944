"""A lane is a Dramatiq queue with one actor, and the jobs whose rows name it.

The actor's options are the lane's rules. Beside Dramatiq's own it may have:

`slots`: the most jobs that a worker runs of it at once.
`share`: the same as a share of the worker's slots, where the worker serves other lanes too.
`is_probed`: all its jobs need one server. While that is down, one job at a time tries it.

The trigger `jobs_find_their_lane` puts a new job in its lane, unless `enqueue` is told one.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import dramatiq

from app.db import is_contention
from app.jobs.errors import Transient

REPLIES, SCANS, BULK = "replies", "scans", "bulk"
CONTROL = "sortroom"
"""The queue of the messages that name no lane. Every worker serves it."""


class WakeUp(NamedTuple):
    queue: str
    actor: str


FIND_WORK = WakeUp(CONTROL, "work")
"""Has a worker ask the database in which lanes jobs are due."""
READ_REPLIES = WakeUp(REPLIES, "process_reply")
SEND_ALERT = WakeUp(CONTROL, "wake_deliveries")

TakeTurn = Callable[[str], None]
"""Runs due jobs of the named lane for a short turn. Raises `Retry` or `Permanent` if one ends so."""


def is_transient(error: BaseException) -> bool:
    """Whether the same work may pass next time. No I/O: if this raised, Dramatiq would drop the message."""
    passing = Transient | ConnectionError | TimeoutError | dramatiq.Retry
    return isinstance(error, passing) or is_contention(error)


class LaneOptions(dramatiq.Middleware):
    @property
    def actor_options(self) -> set[str]:
        return {"slots", "share", "is_probed"}


@dataclass(frozen=True, slots=True)
class Lane:
    name: str
    actor: str
    priority: int
    retry_when: Callable[[int, BaseException], bool]
    min_backoff: int  # In milliseconds, as Dramatiq has it.
    max_backoff: int
    on_failure: str | None = None
    slots: int | None = None
    share: float = 1
    is_probed: bool = False

    @classmethod
    def of(cls, actor: dramatiq.Actor[Any, Any]) -> Self:
        return cls(actor.queue_name, actor.actor_name, actor.priority, **actor.options)

    @property
    def wake_up(self) -> WakeUp:
        return WakeUp(self.name, self.actor)

    def limit(self, slots: int, *, has_company: bool) -> int:
        return self.slots or math.ceil(slots * (self.share if has_company else 1))
