"""Where wake-up calls travel: Redis, or this process's memory when there is none.

A message names only its queue, so one that is lost, late or doubled changes only the delay.
"""

import threading
import time
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from typing import Protocol

import dramatiq
import redis
import structlog
from dramatiq.brokers.redis import RedisBroker
from dramatiq.brokers.stub import StubBroker
from dramatiq.common import q_name
from dramatiq.middleware import Callbacks, Middleware, Retries
from redis.backoff import NoBackoff
from redis.retry import Retry

from app.jobs.lanes import FIND_WORK, LaneOptions, WakeUp
from app.logs import describe
from app.settings import Settings

REDIS_TIMEOUT_SECONDS = 2
LISTEN_SECONDS = 1  # Also how late a delayed message may be.
LOCAL_LISTEN_SECONDS = 0.25
WAKE_GAP_SECONDS = 0.01

log = structlog.get_logger()


class Gate(Protocol):
    """Lets a message in when the worker has room for it."""

    def acquire(self, queue: str, timeout: float) -> bool: ...

    def release(self, queue: str) -> None: ...


def _middleware() -> list[Middleware]:
    # Not TimeLimit or ShutdownNotifications: neither can free a slot that is blocked in a call.
    return [Callbacks(), Retries(), LaneOptions()]


def _message(wake_up: WakeUp) -> dramatiq.Message[None]:
    return dramatiq.Message(wake_up.queue, wake_up.actor, args=(), kwargs={}, options={})


class LocalWakeUps(StubBroker):
    gate: Gate

    def __init__(self) -> None:
        super().__init__(_middleware())

    def is_reachable(self) -> bool:
        return True

    def wake(self, wake_ups: Collection[WakeUp]) -> None:
        for one in wake_ups:
            self.declare_queue(one.queue)
            if self.queues[one.queue].empty():
                self.enqueue(_message(one))

    def consume(self, queue_name: str, prefetch: int = 1, timeout: int = 0) -> dramatiq.Consumer:
        inner, waiting = super().consume(queue_name, 1, 0), self.queues[queue_name]

        def listen() -> bool:
            with waiting.not_empty:
                return bool(waiting.not_empty.wait_for(lambda: waiting.queue, LOCAL_LISTEN_SECONDS))

        return _GatedConsumer(queue_name, self.gate, listen, lambda: _take(inner))


class RedisWakeUps(RedisBroker):
    gate: Gate

    def __init__(self, client: redis.Redis) -> None:
        super().__init__(client=client, middleware=_middleware())  # type: ignore[no-untyped-call]
        self._unsent: dict[str, WakeUp] = {}

    def is_reachable(self) -> bool:
        with suppress(redis.RedisError):
            return bool(self.client.ping())
        return False

    def wake(self, wake_ups: Collection[WakeUp]) -> None:
        """See to it that a message waits for each. One is enough: the worker who takes it sends the next."""
        try:
            for one in wake_ups:
                if not self.client.llen(self._key(one.queue)):
                    self.enqueue(_message(one))
        except redis.RedisError:  # If this process is a worker, it still hears them.
            self._unsent |= {one.queue: one for one in wake_ups}
            raise

    def consume(self, queue_name: str, prefetch: int = 1, timeout: int = 0) -> dramatiq.Consumer:
        inner, key = super().consume(queue_name, 1, timeout=2), self._key(queue_name)

        def listen() -> bool:
            if queue_name in self._unsent:
                return True
            with suppress(redis.RedisError):
                if queue_name == q_name(queue_name):  # The list's tail is moved onto itself.
                    return bool(self.client.blmove(key, key, LISTEN_SECONDS, "RIGHT", "RIGHT"))
                if self.client.llen(key):  # A delayed message is in no hurry, and not worth a connection.
                    return True
            time.sleep(LISTEN_SECONDS)
            return False

        def take() -> dramatiq.MessageProxy | None:
            unsent = self._unsent.pop(queue_name, None)
            return dramatiq.MessageProxy(_message(unsent)) if unsent else _take(inner)

        return _GatedConsumer(queue_name, self.gate, listen, take)

    def _key(self, queue: str) -> str:
        return f"{self.namespace}:{queue}"


Broker = LocalWakeUps | RedisWakeUps


def _take(consumer: dramatiq.Consumer) -> dramatiq.MessageProxy | None:
    """It is acknowledged at once. After a crash the row's lease brings the job back, and sooner."""
    with suppress(redis.RedisError, dramatiq.BrokerError):
        if message := next(consumer):
            consumer.ack(message)
        return message
    return None


class _GatedConsumer(dramatiq.Consumer):
    """Takes a message only with a slot for it. Dramatiq's would prefetch it from an idle worker."""

    def __init__(
        self,
        queue: str,
        gate: Gate,
        listen: Callable[[], bool],
        take: Callable[[], dramatiq.MessageProxy | None],
    ) -> None:
        self._queue, self._gate, self._listen, self._take = queue, gate, listen, take

    def __next__(self) -> dramatiq.MessageProxy | None:
        if not (self._listen() and self._gate.acquire(self._queue, LISTEN_SECONDS)):
            return None
        message = None
        try:
            message = self._take()
        finally:
            if message is None:
                self._gate.release(self._queue)
        return message

    def ack(self, message: dramatiq.MessageProxy) -> None:
        self._gate.release(self._queue)

    nack = ack

    def requeue(self, messages: Iterable[dramatiq.MessageProxy]) -> None:
        """Not needed: every poller knows when the next row is due."""


def connect(settings: Settings) -> Broker:
    """The broker for these settings. Nothing connects before the first use."""
    if not settings.redis_url:
        return LocalWakeUps()
    client = redis.Redis.from_url(
        settings.redis_url,
        socket_timeout=REDIS_TIMEOUT_SECONDS,
        socket_connect_timeout=REDIS_TIMEOUT_SECONDS,
        retry=Retry(NoBackoff(), 1),  # once, for a connection that a restart has closed
    )
    return RedisWakeUps(client)


class Waker:
    """Sends wake-ups from a thread of its own, so that no caller waits for Redis and a burst sends few."""

    def __init__(self, broker: Broker) -> None:
        self._broker = broker
        self._wanted: set[WakeUp] = set()
        self._changed = threading.Condition()
        self._closed = False
        self._thread = threading.Thread(target=self._run, name="waker", daemon=True)
        self._thread.start()

    def wake(self, wake_up: WakeUp = FIND_WORK) -> None:
        with self._changed:
            self._wanted.add(wake_up)
            self._changed.notify()

    def close(self) -> None:
        """Send a last wake-up, for whatever this process leaves to others."""
        with self._changed:
            self._closed = True
            self.wake()
        self._thread.join(REDIS_TIMEOUT_SECONDS)

    def _run(self) -> None:
        failing = is_last = False
        while not is_last:
            with self._changed:
                self._changed.wait_for(lambda: self._wanted)
                wanted, self._wanted, is_last = self._wanted, set(), self._closed
            try:
                self._broker.wake(wanted)
                failing = False
            except Exception as error:
                if not failing:
                    log.warning("Redis does not answer; jobs wait for the poller", error=describe(error))
                failing = True
            time.sleep(WAKE_GAP_SECONDS)
