"""What every contender gets alike: a durable PostgreSQL, a Redis, and processes that are always ended."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

import psycopg
import redis

from app.local.postgres import Postgres
from tests.support.redis_server import RedisServer

CHECKOUT = Path(__file__).parents[2]
PATIENCE_SECONDS = 120


class Spoilt(Exception):
    """A trial went wrong, so its figure would mean nothing."""


@dataclass(frozen=True)
class Stage:
    database_url: str
    redis_url: str
    folder: Path

    def sql(self, statement: str) -> list[tuple[Any, ...]]:
        with psycopg.connect(self.database_url, autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []

    @contextmanager
    def fresh(self) -> Iterator["Stage"]:
        """An empty database and an empty Redis."""
        name = f"trial_{uuid4().hex}"
        self.sql(f"CREATE DATABASE {name}")
        with redis.Redis.from_url(self.redis_url) as client:
            client.flushall()
        try:
            yield replace(self, database_url=self.database_url.replace("/postgres?", f"/{name}?"))
        finally:
            self.sql(f"DROP DATABASE {name} WITH (FORCE)")

    @contextmanager
    def python(self, *arguments: str, **variables: str) -> Iterator[subprocess.Popen[bytes]]:
        """Run a module. It sees neither the caller's environment nor a `.env`, and so no other server."""
        variables |= {
            "DATABASE_URL": self.database_url,
            "REDIS_URL": self.redis_url,
            "PYTHONPATH": str(CHECKOUT),
            "PATH": os.defpath,
        }
        command, pipe = [sys.executable, "-m", *arguments], subprocess.PIPE
        with (
            (self.folder / "stderr.log").open("ab") as log,
            subprocess.Popen(
                command, env=variables, cwd=self.folder, stdin=pipe, stdout=pipe, stderr=log
            ) as process,
        ):
            try:
                yield process
            finally:
                process.terminate()
                try:
                    process.wait(15)
                except subprocess.TimeoutExpired:
                    process.kill()

    def wait_until(self, is_so: Callable[[], object], *processes: subprocess.Popen[bytes]) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not is_so():
            if time.monotonic() > deadline or any(process.poll() is not None for process in processes):
                last_words = (self.folder / "stderr.log").read_text()[-3000:]
                raise Spoilt(f"A process ended or stalled. The last lines logged:\n{last_words}")
            time.sleep(0.25)


@contextmanager
def servers() -> Iterator[Stage]:
    with TemporaryDirectory(prefix="sortroom-benchmark-") as name:
        folder = Path(name)
        with Postgres(folder / "postgres") as postgres, RedisServer(folder / "redis") as redis_server:
            yield Stage(postgres.url, redis_server.url, folder)
