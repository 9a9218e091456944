"""Where wake-up calls travel: Redis, or this process's memory when there is none.

A message carries nothing, so one that is lost, late or doubled changes only the delay.
"""

import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress

import dramatiq
import redis
import structlog
from dramatiq.brokers.redis import RedisBroker
from dramatiq.brokers.stub import StubBroker
from dramatiq.middleware import Callbacks, Middleware, Retries
from redis.backoff import NoBackoff
from redis.retry import Retry

from app.logs import describe
from app.settings import Settings

QUEUE = "sortroom"
ACTOR = "work"
REDIS_TIMEOUT_SECONDS = 2
LISTEN_SECONDS = 0.25
WAKE_GAP_SECONDS = 0.01

log = structlog.get_logger()


def _middleware() -> list[Middleware]:
    # Not TimeLimit or ShutdownNotifications: neither can free a slot that is blocked in a call.
    return [Callbacks(), Retries()]


class LocalWakeUps(StubBroker):
    def __init__(self) -> None:
        super().__init__(_middleware())

    def has_one_waiting(self) -> bool:
        self.dead_letters_by_queue[QUEUE].clear()  # the row has the error; nobody else would empty this
        return not self.queues[QUEUE].empty()

    def is_reachable(self) -> bool:
        return True


class RedisWakeUps(RedisBroker):
    def __init__(self, client: redis.Redis) -> None:
        super().__init__(client=client, middleware=_middleware(), dead_message_ttl=60_000)  # type: ignore[no-untyped-call]
        self.wait_for_room: Callable[[float], bool] = lambda timeout: True
        self._key = f"{self.namespace}:{QUEUE}"

    def has_one_waiting(self) -> bool:
        return bool(self.client.llen(self._key))

    def is_reachable(self) -> bool:
        with suppress(redis.RedisError):
            return bool(self.client.ping())
        return False

    def consume(self, queue_name: str, prefetch: int = 1, timeout: int = 5000) -> dramatiq.Consumer:
        if queue_name == QUEUE:
            return _PromptConsumer(super().consume(queue_name, prefetch, timeout=2), self)
        return _TolerantConsumer(super().consume(queue_name, prefetch, timeout=int(LISTEN_SECONDS * 1000)))

    def listen(self) -> None:
        """Block until a message waits, without taking it: the list's tail is moved onto itself."""
        self.client.blmove(self._key, self._key, LISTEN_SECONDS, "RIGHT", "RIGHT")  # type: ignore[arg-type]


Broker = LocalWakeUps | RedisWakeUps


class _TolerantConsumer(dramatiq.Consumer):
    """Dramatiq's own consumer blocks its thread, and so a shutdown, until Redis has taken an ack."""

    def __init__(self, inner: dramatiq.Consumer) -> None:
        self._inner = inner

    def ack(self, message: dramatiq.MessageProxy) -> None:
        with suppress(redis.RedisError, dramatiq.BrokerError):
            self._inner.ack(message)

    def nack(self, message: dramatiq.MessageProxy) -> None:
        with suppress(redis.RedisError, dramatiq.BrokerError):
            self._inner.nack(message)

    def requeue(self, messages: Iterable[dramatiq.MessageProxy]) -> None:
        with suppress(redis.RedisError):
            self._inner.requeue(messages)

    def __next__(self) -> dramatiq.MessageProxy | None:
        try:
            return self._fetch()
        except redis.RedisError as error:
            raise dramatiq.ConnectionClosed(error) from None  # type: ignore[no-untyped-call]

    def _fetch(self) -> dramatiq.MessageProxy | None:
        return next(self._inner)


class _PromptConsumer(_TolerantConsumer):
    """Listens where Dramatiq would sleep, and leaves messages to other workers while this one is full."""

    def __init__(self, inner: dramatiq.Consumer, broker: RedisWakeUps) -> None:
        super().__init__(inner)
        self._broker = broker

    def _fetch(self) -> dramatiq.MessageProxy | None:
        if not self._broker.wait_for_room(LISTEN_SECONDS):
            return None
        message = super()._fetch()
        if message is None:
            self._broker.listen()
        return message


def connect(settings: Settings) -> Broker:
    """The broker for these settings. Nothing connects before the first use."""
    broker: Broker
    if settings.redis_url:
        client = redis.Redis.from_url(
            settings.redis_url,
            socket_timeout=REDIS_TIMEOUT_SECONDS,
            socket_connect_timeout=REDIS_TIMEOUT_SECONDS,
            retry=Retry(NoBackoff(), 1),  # once, for a connection that a restart has closed
        )
        broker = RedisWakeUps(client)
    else:
        broker = LocalWakeUps()
    broker.declare_queue(QUEUE)
    return broker


def send_wake_up(broker: Broker) -> None:
    """See to it that a message waits. One is enough: the worker who takes it sends the next."""
    if not broker.has_one_waiting():
        broker.enqueue(dramatiq.Message(queue_name=QUEUE, actor_name=ACTOR, args=(), kwargs={}, options={}))


class Waker:
    """Sends wake-ups from a thread of its own, so that no caller waits for Redis and a burst sends few."""

    def __init__(self, broker: Broker, fallback: Callable[[], object] = lambda: None) -> None:
        self._broker = broker
        self._fallback = fallback
        self._wanted = threading.Event()
        self._closed = False
        self._thread = threading.Thread(target=self._run, name="waker", daemon=True)
        self._thread.start()

    def wake(self) -> None:
        self._wanted.set()

    def close(self) -> None:
        """Send a last wake-up, for whatever this process leaves to others."""
        self._closed = True
        self._wanted.set()
        self._thread.join(REDIS_TIMEOUT_SECONDS)

    def _run(self) -> None:
        failing = is_last = False
        while not is_last:
            self._wanted.wait()
            self._wanted.clear()
            is_last = self._closed
            try:
                send_wake_up(self._broker)
                failing = False
            except Exception as error:
                if not failing:
                    log.warning("Redis does not answer; jobs wait for the poller", error=describe(error))
                failing = True
                self._fallback()
            time.sleep(WAKE_GAP_SECONDS)
