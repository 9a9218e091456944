"""One module for each queue. All run the same job: note the time, and insert one row.

A module's `TUNINGS` are the settings that the scenario `tune` tries. The first is the best of them.
"""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from importlib import import_module
from typing import Any, Protocol, cast

from benchmarks.queue.stage import Stage

NAMES = ("sortroom", "sortroom_in_batches", "released", "celery", "procrastinate", "pgqueuer", "dramatiq")

TABLE = "CREATE TABLE done (n integer, started float8, at timestamptz DEFAULT clock_timestamp())"
INSERT = "INSERT INTO done (n, started) VALUES (%s, %s)"

Tuning = dict[str, Any]
Send = Callable[[int], object]


class Contender(Protocol):
    TUNINGS: Sequence[Tuning]

    def sender(self, stage: Stage) -> AbstractContextManager[Send]:
        """Install the queue's schema, and give a function that enqueues job number `n`."""

    def work(self, stage: Stage, **tuning: Any) -> None:
        """Run jobs in this process until SIGTERM."""


def load(name: str) -> Contender:
    return cast(Contender, import_module(f"{__name__}.with_{name}"))
