"""One way to stop, for every long-running process.

A request stops new work at once. `run` then waits for what is running, puts back what does not finish in
time, and calls the clean-up callbacks, last in first out.
"""

import asyncio
import inspect
import os
import signal
import threading
import time
from collections.abc import Awaitable, Callable, Iterator
from enum import StrEnum
from typing import Protocol

import structlog

SIGNALS = (signal.SIGTERM, signal.SIGINT)
WARN_AT = (0.5, 0.75, 0.9)
# A parent that forwards a signal which the whole group got makes it arrive twice.
ECHO_SECONDS = 0.2
FORCED_EXIT_SECONDS = 2

log = structlog.get_logger()


class State(StrEnum):
    NOT_STARTED = "not_started"
    INITIATED = "initiated"
    IN_PROGRESS = "in_progress"
    COMPLETED = "completed"


class Work(Protocol):
    """Something that a shutdown waits for."""

    def running(self) -> int: ...

    def wait_until_idle(self, timeout: float) -> bool: ...

    def put_back(self) -> None: ...


class Shutdown:
    def __init__(self, timeout: float) -> None:
        self.timeout = timeout
        self.state = State.NOT_STARTED
        self._requested = threading.Event()
        self._requested_at = 0.0
        self._work: list[Work] = []
        self._cleanups: list[Callable[[], object]] = []
        self._lock = threading.Lock()

    @property
    def requested(self) -> bool:
        return self._requested.is_set()

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._requested_at if self.requested else 0

    def waits_for(self, work: Work) -> None:
        self._work.append(work)

    def on_cleanup(self, callback: Callable[[], object]) -> None:
        """Call this, or await it if it is async, once the work has ended."""
        self._cleanups.append(callback)

    def install(self, tell_host: Callable[[], object] | None = None) -> None:
        """Take SIGTERM and SIGINT. Call it from the main thread.

        Under a host that owns the main loop, such as uvicorn, `tell_host` makes that loop end.
        """
        # Python runs handlers in the main thread alone, and not while that waits on a lock unless the kernel
        # happened to pick it. A thread that reads the wake-up pipe hears every signal.
        readable, writable = os.pipe()
        os.set_blocking(writable, False)
        signal.set_wakeup_fd(writable, warn_on_full_buffer=False)
        for number in SIGNALS:
            signal.signal(number, lambda *_: None)
        threading.Thread(
            target=self._listen, args=(_heard(readable), tell_host), name="signals", daemon=True
        ).start()

    def request(self, reason: str) -> None:
        with self._lock:
            if self.requested:
                return
            self._requested_at = time.monotonic()
            self.state = State.INITIATED
            log.info("shutdown initiated", state=self.state.value, reason=reason, timeout_s=self.timeout)
            self._requested.set()

    def wait(self, timeout: float | None = None) -> bool:
        """Block until a shutdown is requested. False if `timeout` came first."""
        return self._requested.wait(timeout)

    def run(self) -> None:
        """Drain, then clean up. Only the first call does anything."""
        self.request("the process is ending")
        with self._lock:
            if self.state is not State.INITIATED:
                return
            self.state = State.IN_PROGRESS
        log.info("shutdown in progress", state=self.state.value, running=self._running())
        if not self._drain():
            self._put_back()
        while self._cleanups:
            _call(self._cleanups.pop())
        self.state = State.COMPLETED
        log.info("shutdown completed", state=self.state.value, duration_s=round(self.elapsed, 2))

    def _drain(self) -> bool:
        for share in WARN_AT:
            if self._idle_by(share):
                return True
            log.warning(f"shutdown at {share:.0%} of its timeout", running=self._running())
        return self._idle_by(1)

    def _idle_by(self, share: float) -> bool:
        return all(work.wait_until_idle(max(self.timeout * share - self.elapsed, 0)) for work in self._work)

    def _running(self) -> int:
        return sum(work.running() for work in self._work)

    def _put_back(self) -> None:
        for work in self._work:
            _call(work.put_back)

    def _listen(self, signals: Iterator[signal.Signals], tell_host: Callable[[], object] | None) -> None:
        self.request(next(signals).name)
        if tell_host:
            tell_host()
        next(signals)
        if tell_host and self.elapsed < ECHO_SECONDS:
            next(signals)
        log.warning("second signal: exiting at once", running=self._running())
        # If the database is too slow for this, the leases lapse and the jobs are rescued.
        putting_back = threading.Thread(target=self._put_back, daemon=True)
        putting_back.start()
        putting_back.join(FORCED_EXIT_SECONDS)
        os._exit(1)


def _heard(pipe: int) -> Iterator[signal.Signals]:
    while True:
        if (number := os.read(pipe, 1)[0]) in SIGNALS:
            yield signal.Signals(number)


def _call(callback: Callable[[], object]) -> None:
    try:
        if inspect.isawaitable(result := callback()):
            asyncio.run(_awaited(result))
    except Exception:
        log.exception("shutdown step failed", step=getattr(callback, "__qualname__", type(callback).__name__))


async def _awaited(result: Awaitable[object]) -> None:
    await result
