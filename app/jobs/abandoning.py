"""Let slow work notice that its job was cancelled or timed out, where it has no `Attempt` at hand."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_check: ContextVar[Callable[[], None]] = ContextVar("check", default=lambda: None)


@contextmanager
def checked_by(check: Callable[[], None]) -> Iterator[None]:
    token = _check.set(check)
    try:
        yield
    finally:
        _check.reset(token)


def stop_if_abandoned() -> None:
    """Raises `LeaseLost` once nobody waits for this thread's job."""
    _check.get()()
