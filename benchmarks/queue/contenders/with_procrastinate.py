"""Procrastinate, with an async task and a pool in autocommit. It logs no line for a job."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import uvloop
from procrastinate import App, PsycopgConnector, SyncPsycopgConnector
from psycopg_pool import AsyncConnectionPool

from benchmarks.queue.contenders import INSERT, Send
from benchmarks.queue.stage import Stage

# A few jobs at once hide the wait for the database. More than that were slower.
TUNINGS = [{"concurrency": n} for n in (4, 1, 8, 16)]


@contextmanager
def sender(stage: Stage) -> Iterator[Send]:
    with App(connector=SyncPsycopgConnector(conninfo=stage.database_url)).open() as app:
        app.schema_manager.apply_schema()
        yield lambda n: app.configure_task("insert").defer(n=n)


def work(stage: Stage, *, concurrency: int) -> None:
    uvloop.run(_work(stage.database_url, concurrency))


async def _work(url: str, concurrency: int) -> None:
    app = App(connector=PsycopgConnector(conninfo=url, min_size=concurrency + 1, max_size=concurrency + 1))
    pool = AsyncConnectionPool(url, min_size=concurrency, kwargs={"autocommit": True}, open=False)

    @app.task(name="insert")
    async def insert(n: int) -> None:
        started = time.time()
        async with pool.connection() as connection:
            await connection.execute(INSERT, (n, started))

    async with pool, app.open_async():
        await pool.wait()
        await app.run_worker_async(concurrency=concurrency)
