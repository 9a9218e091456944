import time

import psutil
import pytest


def _alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.fixture
def survivors():
    """Which of these processes still run, once they have had time to end."""

    def wait(processes, timeout=20):
        deadline = time.monotonic() + timeout
        while (left := list(filter(_alive, processes))) and time.monotonic() < deadline:
            time.sleep(0.02)
        return left

    return wait
