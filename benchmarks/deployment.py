"""Sortroom as it is deployed: real processes beside a durable PostgreSQL and a Redis."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

from app.settings import Settings
from tests.support.office import SECRET, TOKEN
from tests.support.processes import ROOT, Processes


@contextmanager
def deployment(
    database_url: str, redis_url: str | None, folder: Path, checkout: Path = ROOT
) -> Iterator[Processes]:
    """Whatever is started from it ends with the block. The logs stay in `folder`."""
    urls = {"database_url": database_url, "redis_url": redis_url}
    settings = Settings(_env_file=None, webhook_secret=SECRET, api_token=TOKEN, **urls)
    processes = Processes(settings, folder, {"PATH": os.environ["PATH"]}, checkout)
    try:
        yield processes
    finally:
        with redirect_stdout(None):
            processes.__exit__()
