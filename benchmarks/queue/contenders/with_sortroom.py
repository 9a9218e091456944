"""Sortroom's real service on Redis. The insert and the job's completion are one transaction."""

import os
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from app import db, logs
from app.deliveries.alerts import MailAlerts
from app.jobs import broker
from app.jobs.attempt import Attempt, JobKind
from app.jobs.lanes import FIND_WORK
from app.jobs.queue import enqueue
from app.jobs.shutdown import Shutdown
from app.jobs.worker import service
from app.settings import Settings
from benchmarks.queue.contenders import INSERT, Send
from benchmarks.queue.stage import Stage

# So short a job is bound by the interpreter, and more threads only contend for it.
TUNINGS = [{"concurrent_jobs": n} for n in (1, 2, 4, 8)]


def insert(attempt: Attempt) -> None:
    started = time.time()
    with attempt.transaction() as tx:
        tx.exec_driver_sql(INSERT, (attempt.job.payload["n"], started))
        attempt.finish()


KIND = JobKind("insert", insert, rank=0)


@contextmanager
def sender(stage: Stage) -> Iterator[Send]:
    db.migrate(stage.database_url)
    wake_ups = broker.connect(Settings.model_construct(redis_url=stage.redis_url))

    def send(n: int) -> None:
        with database.statements() as connection:
            enqueue(connection, KIND.name, {"n": n})
        wake_ups.wake([FIND_WORK])

    with closing(db.Database(stage.database_url)) as database:
        yield send


def work(stage: Stage, kind: JobKind = KIND, **tuning: Any) -> None:
    settings = Settings(database_url=stage.database_url, redis_url=stage.redis_url, **tuning)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # each job's line is still rendered and written
    logs.configure(settings)
    shutdown = Shutdown(settings.shutdown_timeout)
    shutdown.install()
    service.start(settings, broker.connect(settings), shutdown, [kind], MailAlerts(settings))
    shutdown.wait()
    shutdown.run()
