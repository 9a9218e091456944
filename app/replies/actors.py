"""The Dramatiq actors that read replies. Their options also decide what the job's row says."""

from functools import partial

import dramatiq

from app.jobs.lanes import REPLIES, SCANS, SEND_ALERT, TakeTurn, is_transient
from app.settings import Settings


def declare(settings: Settings, broker: dramatiq.Broker, take_turn: TakeTurn) -> None:
    def should_retry(retries: int, error: BaseException) -> bool:
        return is_transient(error) and retries < settings.max_retries

    actor = partial(
        dramatiq.actor,
        broker=broker,
        retry_when=should_retry,
        min_backoff=settings.min_backoff_ms,  # 15 s by default
        max_backoff=settings.max_backoff_ms,  # 5 min
        on_failure=SEND_ALERT.actor,
    )

    @actor(queue_name=REPLIES, priority=0)
    def process_reply() -> None:
        """Every reply starts here. One that turns out to need OCR or much memory moves on."""
        take_turn(REPLIES)

    @actor(queue_name=SCANS, priority=2, slots=1)
    def process_scan() -> None:
        """Scans and large files, one at a time, since 512 MB hold no second."""
        take_turn(SCANS)
