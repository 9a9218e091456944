"""A Dramatiq actor for each destination, so that one that hangs holds one slot and no other's jobs."""

from functools import partial

import dramatiq

from app.deliveries.outbox import LETTERS
from app.jobs.lanes import SEND_ALERT, TakeTurn, is_transient
from app.settings import Settings


def declare(settings: Settings, broker: dramatiq.Broker, take_turn: TakeTurn) -> None:
    actor = partial(
        dramatiq.actor,
        broker=broker,
        priority=1,
        slots=1,
        is_probed=True,
        retry_when=lambda retries, error: is_transient(error),  # until the kind's patience ends
        min_backoff=settings.min_backoff_ms,
        max_backoff=settings.max_backoff_ms,
        on_failure=SEND_ALERT.actor,
    )

    @actor(queue_name="smtp")
    def send_mail() -> None:
        take_turn("smtp")

    @actor(queue_name="callback")
    def post_callback() -> None:
        take_turn("callback")

    @actor(queue_name="zendesk")
    def write_zendesk_note() -> None:
        take_turn("zendesk")

    @actor(queue_name="mongodb")
    def copy_to_mongodb() -> None:
        take_turn("mongodb")

    @actor(queue_name=LETTERS)
    def send_letter() -> None:
        take_turn(LETTERS)
