"""Servers that only a few tests need. `scripts/test-servers` sets them up."""

import os

import pytest

REQUIRED = "SORTROOM_TEST_ALL"


def need(title, found):
    """Skip without the server, except under `.ci/run`, where a skip would pass for a test."""
    if not found:
        give_up = pytest.fail if os.environ.get(REQUIRED) else pytest.skip
        give_up(f"{title} is not installed; scripts/test-servers sets it up")
