"""Keep a long-lived worker small, and say how large it is."""

import gc
import math
import time
from itertools import count

import psutil

from app.settings import MEGABYTE


class Memory:
    def __init__(self) -> None:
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
