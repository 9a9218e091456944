import time


def until(condition, timeout=60):
    """Wait for something that another process does, and return it."""
    began = time.monotonic()
    while not (result := condition()):
        waited = time.monotonic() - began
        assert waited < timeout, f"still waiting after {timeout} s"
        time.sleep(min(0.02 + waited / 10, 0.25))  # asking takes processor time from what is waited for
    return result
