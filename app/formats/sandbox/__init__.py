"""Run native parsers in a child process, with a limit on time and memory.

A thread cannot interrupt C code, PDFium is not thread-safe, and memory goes back to the system only when a
process ends. The child is a plain subprocess, since a daemonic worker may start none through multiprocessing.

There are two. `large` runs OCR and may take minutes. `small` serves work inside `light_work_only`, so that a
text PDF waits for no scan, and the two together fit in 512 MB.
"""

import atexit
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from multiprocessing.connection import Connection
from multiprocessing.reduction import send_handle
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

from app.formats import limits
from app.formats.model import Unread, Unreadable
from app.formats.sandbox import memory_guard
from app.formats.spool import Content, Spooled
from app.jobs.abandoning import stop_if_abandoned

P = ParamSpec("P")
T = TypeVar("T")
C = TypeVar("C", bound=Content)

_MAIN = "from app.formats.sandbox.child import serve; serve()"
_WATCH_SECONDS = 0.02
_START_SECONDS = 60
_WORN_MEMORY = 120 * 2**20


class TooHeavy(Exception):
    """The work needs OCR, or more time or memory than `light_work_only` allows."""


class Progress(NamedTuple):
    """What the child sends before its answer."""

    news: object


class _Died(Exception):
    pass


class Sandbox:
    """One child, started on first use and replaced when it is worn or has failed. Threads take turns."""

    def __init__(
        self,
        step_seconds: float = limits.STEP_SECONDS,
        seconds: float = limits.MAIL_SECONDS,
        files: int = limits.CHILD_FILES,
        memory: int = limits.CHILD_MEMORY,
    ) -> None:
        self._step_seconds, self._seconds, self._files = step_seconds, seconds, files
        self._memory, self._taken_at = memory, 0.0
        self._lock = threading.Lock()
        self._child: _Child | None = None

    def call(self, function: Callable[Concatenate[C, P], T], data: C, *args: P.args, **kwargs: P.kwargs) -> T:
        """Return or raise what the function does in the child.

        Raises Unreadable if it breaks a limit or kills the child, and ConnectionError if no child starts.
        """
        with self.paused():
            # The child may have been ended from outside: only a second death blames the file.
            for _ in range(2):
                with suppress(_Died):
                    answer: T | Exception = self._ask((function, args, kwargs), data)
                    if isinstance(answer, Exception):
                        raise answer
                    return answer
        raise Unreadable(Unread.DAMAGED)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Take a turn without the child, for work that needs the memory that it would."""
        while not self._lock.acquire(timeout=_WATCH_SECONDS):
            stop_if_abandoned()
        try:
            self._taken_at = time.monotonic()
            yield
        finally:
            self._lock.release()

    @property
    def is_taken_for_long(self) -> bool:
        return self._lock.locked() and time.monotonic() - self._taken_at > 1

    def close(self) -> None:
        if child := self._child:
            self._child = None
            child.end()

    def disown(self) -> None:
        """After a fork, the child belongs to the other process."""
        if child := self._child:
            child.hang_up()
        self._lock, self._child = threading.Lock(), None

    def _ask(self, request: object, data: Content) -> Any:
        child = self._child = self._child or _Child(self._memory)
        reusable = False
        try:
            child.files += 1
            child.send(request, data)
            answer = self._await_answer(child)
            reusable = child.files < self._files and child.memory() < min(_WORN_MEMORY, 0.8 * self._memory)
            return answer
        except (EOFError, OSError) as error:
            if child.has_given_up():
                raise Unreadable(Unread.TOO_LARGE) from None
            raise _Died from error
        finally:
            # Also on an interrupt: a late answer would be taken for that of the next file.
            if not reusable:
                self.close()

    def _await_answer(self, child: "_Child") -> Any:
        started = progressed = time.monotonic()
        while time.monotonic() < min(started + self._seconds, progressed + self._step_seconds):
            stop_if_abandoned()
            if child.connection.poll(_WATCH_SECONDS):
                if not isinstance(answer := child.connection.recv(), Progress):
                    return answer
                if answer.news:
                    _listener.get()(answer.news)
                progressed = time.monotonic()
            elif child.memory() > self._memory:  # C code can keep its own watch from running.
                break
        raise Unreadable(Unread.TOO_LARGE)


class _Child:
    def __init__(self, memory: int) -> None:
        self.files = 0
        try:
            ours, theirs = socket.socketpair()
            with ours, theirs:
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-c", _MAIN, str(theirs.fileno()), str(memory)],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,  # Parsers quote the file in their warnings.
                    pass_fds=[theirs.fileno()],
                    env=_environment(),
                    process_group=0,  # Shared with Tesseract, so that both end at one stroke.
                )
                self.connection = Connection(ours.detach())
        except OSError as error:
            raise ConnectionError(f"Cannot start the process that opens files: {error.strerror}.") from error
        if not self._reports_ready():
            self.end()
            raise ConnectionError(
                "The process that opens files did not start. Check the machine's free memory."
            )

    def send(self, request: object, data: Content) -> None:
        self.connection.send((request, isinstance(data, Spooled)))
        if isinstance(data, Spooled):
            send_handle(self.connection, data.descriptor, self._process.pid)
        else:
            self.connection.send_bytes(data)  # Apart, since pickling would copy it.

    def memory(self) -> int:
        return memory_guard.resident(self._process.pid)

    def has_given_up(self) -> bool:
        """Whether it ended itself for the memory that it took."""
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        return self._process.returncode == memory_guard.TOO_LARGE

    def hang_up(self) -> None:
        self.connection.close()
        if self._process.stdin:
            self._process.stdin.close()

    def end(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self.hang_up()

    def _reports_ready(self) -> bool:
        with suppress(EOFError, OSError):
            return self.connection.poll(_START_SECONDS) and isinstance(self.connection.recv(), Progress)
        return False


def _environment() -> dict[str, str]:
    """The child finds the same code as we do, and sees none of our secrets."""
    wanted = ("PATH", "HOME", "LANG", "LD_LIBRARY_PATH", "TESSDATA_PREFIX")
    return {name: os.environ[name] for name in wanted if name in os.environ} | {
        "PYTHONPATH": os.pathsep.join(path or "." for path in sys.path),
        "OMP_THREAD_LIMIT": "1",
        "MALLOC_ARENA_MAX": "1",  # Each further arena reserves 64 MB of the limited address space.
        "MALLOC_MMAP_THRESHOLD_": str(2**20),  # Or a picture that has been freed stays with the process.
        "MALLOC_TRIM_THRESHOLD_": str(2**22),
    }


large = Sandbox()
small = Sandbox(limits.LIGHT_SECONDS, limits.LIGHT_SECONDS, memory=limits.LIGHT_MEMORY)
for _sandbox in (large, small):
    atexit.register(_sandbox.close)
    os.register_at_fork(after_in_child=_sandbox.disown)

_is_light = ContextVar("is_light", default=False)
is_light = _is_light.get


@contextmanager
def light_work_only() -> Iterator[None]:
    """In this thread, whatever would need the large child raises `TooHeavy` instead."""
    token = _is_light.set(True)
    try:
        yield
    finally:
        _is_light.reset(token)


_listener: ContextVar[Callable[[Any], None]] = ContextVar("listener", default=lambda news: None)


@contextmanager
def listening(listener: Callable[[Any], None]) -> Iterator[None]:
    """In this thread, it gets the news that a child reports while it works."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
