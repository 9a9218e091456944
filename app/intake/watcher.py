"""Runs a step again and again in a thread: for sources that must be asked, since they do not call us.

One process at a time has the turn, by an advisory lock. The lock only saves work: when the database
restarts, two processes may overlap for the rest of a step, so a step must be safe to run twice at once.
"""

import threading
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

import sqlalchemy as sa
import structlog

from app.db import Database, advisory_lock, outage
from app.errors import SortroomError
from app.jobs.shutdown import Shutdown
from app.logs import describe

MAX_BACKOFF_SECONDS = 300
# How soon a process takes over from one that has died, whatever the interval.
STANDBY_SECONDS = 5
# The server would otherwise keep the lock of a machine that has vanished for two hours.
_SESSION = {"tcp_keepalives_idle": "30", "tcp_keepalives_interval": "10", "tcp_keepalives_count": "3"}

log = structlog.get_logger()


@dataclass(frozen=True)
class Round:
    """What a step works with."""

    db: Database
    wake: Callable[[], None] = lambda: None
    """Call it after committing a job. It neither blocks nor fails."""
    stopping: Callable[[], bool] = lambda: False
    """Ask between items, and return when it is true."""


@dataclass(frozen=True)
class Watch:
    name: str
    step: Callable[[Round], object]
    """Takes in all that is there now. It may raise anything."""
    every: float
    """Seconds from the end of one step to the next."""
    scope: str = ""
    """Watches of one name and scope take turns; those of different scopes run side by side."""


class Watcher:
    def __init__(self, watch: Watch, database_url: str, shutdown: Shutdown, wake: Callable[[], None]) -> None:
        self._watch = watch
        self._shutdown = shutdown
        self._db = Database(database_url, connections=3, session=_SESSION)
        self._round = Round(self._db, wake, lambda: shutdown.requested)
        self._thread = threading.Thread(target=self._run, name=f"watch-{watch.name}", daemon=True)
        self._log = log.bind(watcher=watch.name)
        self._failures = 0

    def start(self) -> None:
        self._shutdown.waits_for(self)
        self._thread.start()

    def running(self) -> int:
        return int(self._thread.is_alive())

    def wait_until_idle(self, timeout: float) -> bool:
        self._thread.join(timeout)
        return not self._thread.is_alive()

    def put_back(self) -> None:
        """Nothing to do: what is not committed is still at its source."""

    def _run(self) -> None:
        with closing(self._db):
            while not self._shutdown.requested:
                try:
                    self._take_turn()
                    pause = min(self._watch.every, STANDBY_SECONDS)
                except Exception as error:
                    pause = self._after(error)
                self._shutdown.wait(pause)

    def _take_turn(self) -> None:
        with advisory_lock(self._db, f"{self._watch.name}:{self._watch.scope}") as lock:
            if lock is None:
                return
            self._log.info("watching")
            while not self._shutdown.requested:
                lock.execute(sa.select(1))  # raises if the session has ended, and the lock with it
                self._shutdown.wait(self._step())

    def _step(self) -> float:
        """How long to pause. A failing source keeps the turn, or each worker would try it in between."""
        try:
            self._watch.step(self._round)
        except Exception as error:
            if outage(error):
                raise
            return self._after(error)
        if self._failures:
            self._log.info("watcher recovered", failures=self._failures)
        self._failures = 0
        return self._watch.every

    def _after(self, error: Exception) -> float:
        self._failures += 1
        if away := outage(error):
            error, pause = away, min(self._watch.every, STANDBY_SECONDS)
        else:
            ceiling = max(self._watch.every, MAX_BACKOFF_SECONDS)
            pause = min(self._watch.every * 2 ** min(self._failures - 1, 20), ceiling)
        is_bug = not isinstance(error, SortroomError | OSError)
        self._log.error("watcher failed", error=describe(error), retry_in_s=pause, exc_info=is_bug and error)
        return pause
