"""The Dramatiq actors. Their retries and callbacks follow the row, which is written first."""

import math
from collections.abc import Callable

import dramatiq

from app.jobs.broker import ACTOR, QUEUE, Broker, send_wake_up
from app.jobs.errors import Permanent
from app.jobs.worker.outcomes import Ending
from app.jobs.worker.slots import Turn


def should_retry(retries: int, error: BaseException) -> bool:
    """The row counts the attempts. No I/O here: if this raised, Dramatiq would drop the message."""
    return isinstance(error, dramatiq.Retry)


def declare(broker: Broker, start_turn: Callable[[], Turn | None]) -> None:
    @dramatiq.actor(broker=broker, queue_name=QUEUE)
    def wake_deliveries(message: dict[str, object], error: dict[str, str]) -> None:
        # Called after every failed attempt. The alert is a job, written with the move to `failed`.
        if error["type"] != dramatiq.Retry.__name__:
            send_wake_up(broker)

    @dramatiq.actor(
        broker=broker,
        queue_name=QUEUE,
        actor_name=ACTOR,
        retry_when=should_retry,
        on_failure=wake_deliveries.actor_name,
    )
    def work() -> None:
        if (turn := start_turn()) is None:
            return
        turn.ended.wait()
        if turn.outcome and turn.outcome.ending is Ending.RETRY:
            raise dramatiq.Retry(turn.outcome.reason, delay=math.ceil(turn.outcome.delay * 1000))
        if turn.outcome and turn.outcome.ending is Ending.FAIL:
            raise Permanent(turn.outcome.reason)
