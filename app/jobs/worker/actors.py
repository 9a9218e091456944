"""The actors that belong to no kind of job. The others are declared beside their handlers."""

from collections.abc import Callable

import dramatiq

from app.jobs.lanes import BULK, CONTROL, FIND_WORK, SEND_ALERT, TakeTurn, is_transient
from app.settings import Settings


def declare(
    settings: Settings, broker: dramatiq.Broker, take_turn: TakeTurn, poll: Callable[[], None]
) -> None:
    # Both poll, so a waiting message for either stands for the other, and swallows no wake-up.
    @dramatiq.actor(broker=broker, queue_name=CONTROL, actor_name=FIND_WORK.actor, max_retries=0)
    def find_work() -> None:
        poll()

    @dramatiq.actor(broker=broker, queue_name=CONTROL, actor_name=SEND_ALERT.actor, max_retries=0)
    def send_alert(message: dict[str, object], error: dict[str, str]) -> None:
        """Called after every failed attempt. So the alert is a job, written with the move to `failed`."""
        poll()

    @dramatiq.actor(
        broker=broker,
        queue_name=BULK,
        priority=3,
        share=0.5,
        retry_when=lambda retries, error: is_transient(error) and retries < settings.max_retries,
        min_backoff=settings.min_backoff_ms,
        max_backoff=settings.max_backoff_ms,
        on_failure=SEND_ALERT.actor,
    )
    def process_bulk() -> None:
        """Documents, articles, and any kind that has no lane of its own."""
        take_turn(BULK)
