"""Keep a long-lived process small, and say how large it is."""

import ctypes
import gc
import math
import platform
import time
from itertools import count

import psutil

from app.settings import MEGABYTE

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def tune_allocator() -> None:
    """Left to itself, glibc keeps for each thread the most that it ever held. Call this before they start."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_ARENA_MAX, 1)  # Python's threads take turns anyway.
        mallopt(_M_MMAP_THRESHOLD, MEGABYTE // 2)  # Larger blocks go back to the system when they are freed.
        mallopt(_M_TRIM_THRESHOLD, 4 * MEGABYTE)  # Small ones not one by one, which would cost time.


class Memory:
    def __init__(self) -> None:
        tune_allocator()
        self._process = psutil.Process()
        self._collections = count(1)
        self._resident_mb, self._read_at = 0.0, -math.inf
        _freeze()

    def resident_mb(self, *, max_age: float = 0) -> float:
        """With `max_age`, the reading at the end of one job also serves as the start of the next."""
        if time.monotonic() - self._read_at >= max_age:
            self._resident_mb = round(self._process.memory_info().rss / MEGABYTE, 1)
            self._read_at = time.monotonic()
        return self._resident_mb

    def collect(self) -> None:
        # Early jobs import modules and fill caches, which every later collection would walk again.
        if next(self._collections) in (1, 10, 100, 1000):
            _freeze()
        else:
            gc.collect()


def _freeze() -> None:
    """Take all that lives now out of the collector's sight, which makes a full collection nearly free."""
    gc.collect()
    gc.freeze()
