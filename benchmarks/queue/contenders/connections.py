"""The cheapest insert for a synchronous peer: each thread keeps a connection, in autocommit."""

import threading
import time

import psycopg

from benchmarks.queue.contenders import INSERT

_kept = threading.local()


def insert(database_url: str, n: int) -> None:
    started = time.time()
    if not hasattr(_kept, "connection"):
        _kept.connection = psycopg.connect(database_url, autocommit=True)
    _kept.connection.execute(INSERT, (n, started))
