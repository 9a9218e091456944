"""As `with_sortroom`, but a job takes others along, as the copies to MongoDB do."""

import time
from dataclasses import replace
from functools import partial
from typing import Any

from app.db import driver
from app.jobs.attempt import Attempt
from benchmarks.queue.contenders import INSERT, with_sortroom
from benchmarks.queue.stage import Stage

TUNINGS = [{"batch": size, "concurrent_jobs": n} for size, n in ((100, 2), (100, 1), (10, 1))]

sender = with_sortroom.sender


def insert(batch: int, attempt: Attempt) -> None:
    jobs = [attempt.job, *attempt.take_along(batch - 1)]
    with attempt.transaction() as tx:
        driver(tx).cursor().executemany(INSERT, [(job.payload["n"], time.time()) for job in jobs])
        attempt.finish()


def work(stage: Stage, *, batch: int, **tuning: Any) -> None:
    with_sortroom.work(stage, replace(with_sortroom.KIND, handle=partial(insert, batch)), **tuning)
