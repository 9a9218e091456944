"""Tell a statement that is slow from a connection that has gone silent, and give up on the second.

A proxy or a frozen server keeps a connection open and answers nothing. TCP sees no fault, and the server's
own `statement_timeout` cannot reach us. So after a silence we ask over a new connection what the server is
doing for the old one.
"""

import select
import time
from collections.abc import Callable
from typing import Any, TypeVar

import psycopg
from psycopg.abc import PQGen

T = TypeVar("T")

# With the time to connect, it must stay under a lease, or a worker could not renew in time.
SILENCE_SECONDS = 3
_IN_FLIGHT_MS = 500

_IS_AT_WORK = """
    SELECT state = 'active' AND wait_event_type IS DISTINCT FROM 'Client'
    FROM pg_stat_activity WHERE pid = %s AND backend_start = %s
"""
_WHO_AM_I = "SELECT pid, backend_start FROM pg_stat_activity WHERE pid = pg_backend_pid()"


class _Impatient(psycopg.Connection):
    """Takes any silence for a fault."""

    def wait(self, gen: PQGen[T], *args: Any, **kwargs: Any) -> T:
        return super().wait(self._watched(gen), *args, **kwargs)

    def _is_worth_waiting(self) -> bool:
        return False

    def _watched(self, steps: PQGen[T]) -> PQGen[T]:
        """psycopg resumes a statement ten times a second, and says whether its socket is ready."""
        try:
            wanted, heard_at = next(steps), time.monotonic()
            while True:
                if ready := (yield wanted):
                    heard_at = time.monotonic()
                elif time.monotonic() - heard_at > SILENCE_SECONDS:
                    if not self._is_worth_waiting():
                        self.pgconn.finish()
                        raise psycopg.OperationalError("The connection has gone silent.")
                    heard_at = time.monotonic()
                wanted = steps.send(ready)
        except StopIteration as end:
            result: T = end.value
            return result


class WatchedConnection(_Impatient):
    """Waits for as long as the server is at work for it, a wait for a lock included."""

    _last_silence = 0.0  # Of any connection in this process.
    _opened_at: float
    _backend: tuple[Any, ...] | None = None
    _connect_anew: Callable[[], _Impatient]

    @classmethod
    def open(cls, *arguments: Any, **options: Any) -> "WatchedConnection":
        connection = cls.connect(*arguments, **options)
        connection._opened_at = time.monotonic()
        connection._connect_anew = lambda: _Impatient.connect(*arguments, **options, autocommit=True)
        connection._backend = connection.execute(_WHO_AM_I).fetchone()  # A pooler would give its own id.
        return connection

    @property
    def is_suspect(self) -> bool:
        """Connections go silent together, so the older ones are not each waited for."""
        return self._opened_at < WatchedConnection._last_silence

    def _is_worth_waiting(self) -> bool:
        try:
            if self._backend and self._is_being_served(self._backend):
                return True
        except psycopg.OperationalError:
            pass
        WatchedConnection._last_silence = time.monotonic()
        return False

    def _is_being_served(self, backend: tuple[Any, ...]) -> bool:
        with self._connect_anew() as other:
            found = other.execute(_IS_AT_WORK, backend).fetchone()
            answer = select.poll()
            answer.register(self.fileno(), select.POLLIN)
            if (found and found[0]) or answer.poll(_IN_FLIGHT_MS):
                return True
            if found:  # It would keep its locks.
                other.execute("SELECT pg_terminate_backend(%s)", backend[:1])
        return False
