"""PgQueuer on asyncpg and uvloop. It claims and completes jobs in batches."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager

import asyncpg  # type: ignore[import-untyped]
import uvloop
from pgqueuer import AsyncpgDriver, Job, Queries, QueueManager

from benchmarks.queue.contenders import INSERT, Send
from benchmarks.queue.stage import Stage

# A large batch spreads the cost of a claim. More than four connections gained nothing.
TUNINGS = [{"batch_size": size, "connections": n} for size, n in ((100, 4), (10, 8), (100, 8), (100, 16))]


@contextmanager
def sender(stage: Stage) -> Iterator[Send]:
    with asyncio.Runner() as runner:
        connection = runner.run(asyncpg.connect(stage.database_url))
        queries = Queries(AsyncpgDriver(connection))
        runner.run(queries.install())
        yield lambda n: runner.run(queries.enqueue("insert", b"%d" % n))
        runner.run(connection.close())


def work(stage: Stage, *, batch_size: int, connections: int) -> None:
    uvloop.run(_work(stage.database_url, batch_size, connections))


async def _leave_as_it_is(connection: asyncpg.Connection) -> None:
    """By default the pool resets a connection on its return, which costs a round trip."""


async def _work(url: str, batch_size: int, connections: int) -> None:
    manager = QueueManager(Queries(AsyncpgDriver(await asyncpg.connect(url))))
    pool = await asyncpg.create_pool(url, min_size=connections, max_size=connections, reset=_leave_as_it_is)
    statement = INSERT % ("$1", "$2")

    @manager.entrypoint("insert")
    async def insert(job: Job) -> None:
        await pool.execute(statement, int(job.payload or b""), time.time())

    await manager.run(batch_size=batch_size, max_concurrent_tasks=2 * batch_size)
