"""Celery on Redis, acknowledging late. It stores no result and logs no line for a job."""

from collections.abc import Iterator
from contextlib import contextmanager

from celery import Celery  # type: ignore[import-untyped]

from benchmarks.queue.contenders import Send, connections
from benchmarks.queue.stage import Stage

# Solo and threads are level once the prefetch is deep. Prefork pays for a pipe to its children.
TUNINGS = [
    {"pool": "solo", "concurrency": 1, "prefetch": 64},
    {"pool": "solo", "concurrency": 1, "prefetch": 4},
    {"pool": "threads", "concurrency": 4, "prefetch": 0},
    # One supervisor, whose two children are the worker processes.
    {"processes": 1, "pool": "prefork", "concurrency": 2, "prefetch": 64},
]


def _app(stage: Stage) -> Celery:
    app = Celery(broker=stage.redis_url)
    app.conf.update(task_acks_late=True, task_ignore_result=True, worker_enable_remote_control=False)

    @app.task(name="insert", shared=False)  # type: ignore[untyped-decorator]
    def insert(n: int) -> None:
        connections.insert(stage.database_url, n)

    return app


@contextmanager
def sender(stage: Stage) -> Iterator[Send]:
    with _app(stage) as app, app.connection_for_write(stage.redis_url) as connection:
        yield lambda n: app.send_task("insert", (n,), connection=connection, ignore_result=True)


def work(stage: Stage, *, pool: str, concurrency: int, prefetch: int) -> None:
    tuning = [f"--pool={pool}", f"--concurrency={concurrency}", f"--prefetch-multiplier={prefetch}"]
    alone = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    _app(stage).worker_main(["--quiet", "worker", *tuning, *alone])
