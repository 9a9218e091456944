"""Bare Dramatiq on Redis, with its default middleware. It keeps no record of a job."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

import dramatiq
from dramatiq.brokers.redis import RedisBroker

from benchmarks.queue.contenders import Send, connections
from benchmarks.queue.stage import Stage

# The consumer sleeps when its prefetch is full, so that is deep. More than two threads gained nothing.
TUNINGS = [
    {"threads": 2, "prefetch": 256},
    {"threads": 4, "prefetch": 256},
    {"threads": 8, "prefetch": 256},
    {"threads": 8, "prefetch": 16},
]


def _actor(stage: Stage) -> "dramatiq.Actor[[int], None]":
    @dramatiq.actor(broker=RedisBroker(url=stage.redis_url))  # type: ignore[no-untyped-call]
    def insert(n: int) -> None:
        connections.insert(stage.database_url, n)

    return insert


@contextmanager
def sender(stage: Stage) -> Iterator[Send]:
    yield _actor(stage).send


def work(stage: Stage, *, threads: int = 8, prefetch: int | None = None) -> None:
    broker = _actor(stage).broker
    broker.emit_after("process_boot")
    worker = dramatiq.Worker(broker, worker_threads=threads)
    worker.queue_prefetch = prefetch or worker.queue_prefetch
    worker.start()
    signal.pause()
