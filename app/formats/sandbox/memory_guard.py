"""The child's watch on its own memory. The worker's threads may be too busy to look in time.

It ends the child, where a limit set by the system would only refuse it memory: PDFium then leaves a picture
out without a word, and a scan would pass for a blank page.
"""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache

import psutil

TOO_LARGE = 77  # The child's exit code.
_SECONDS = 0.005

_busy = threading.Event()
_programs: set[int] = set()


def start(limit: int) -> None:
    threading.Thread(target=_watch, args=(limit,), daemon=True).start()


@contextmanager
def watching() -> Iterator[None]:
    _busy.set()
    try:
        yield
    finally:
        _busy.clear()


@contextmanager
def including(pid: int) -> Iterator[None]:
    """Count a program that the child has started."""
    _programs.add(pid)
    try:
        yield
    finally:
        _programs.discard(pid)


def resident(pid: int) -> int:
    with suppress(psutil.Error):
        return _process(pid).memory_info().rss
    return 0


_process = lru_cache(maxsize=4)(psutil.Process)


def _watch(limit: int) -> None:
    while _busy.wait():
        if sum(map(resident, (os.getpid(), *_programs))) > limit:
            os._exit(TOO_LARGE)  # The worker then ends the programs.
        time.sleep(_SECONDS)
