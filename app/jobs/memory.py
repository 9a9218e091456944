"""Keep a long-lived worker small, and say how large it is."""

import gc
from itertools import count

import psutil

from app.settings import MEGABYTE


class Memory:
    def __init__(self) -> None:
        self._process = psutil.Process()
        self._collections = count(1)
        _freeze()

    def resident(self) -> int:
        return self._process.memory_info().rss

    def resident_mb(self) -> float:
        return round(self.resident() / MEGABYTE, 1)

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
