"""A PostgreSQL server's own account of itself, and what to do about one that a kill left behind."""

import signal
import time
from contextlib import suppress
from pathlib import Path

import psutil

from app.errors import Conflict

_PATIENCE_SECONDS = 60


class PidFile:
    def __init__(self, cluster: Path) -> None:
        self._path = cluster / "postmaster.pid"

    def says_ready(self) -> bool:
        return self._lines()[7:8] == ["ready"]

    def clear_leftovers(self, socket_dir: Path) -> None:
        """Only for the holder of the folder's lock: a server that still runs there has lost its owner.

        Any other PostgreSQL is left alone, and so is the file, with which the new server checks for itself.
        """
        lines = self._lines()
        if not lines:
            self._path.unlink(missing_ok=True)
            return
        with suppress(psutil.NoSuchProcess, psutil.AccessDenied, ValueError):
            process = psutil.Process(abs(int(lines[0])))
            if process.status() == psutil.STATUS_ZOMBIE or process.name() not in ("postgres", "postmaster"):
                # After a reboot the pid may be another program's, which PostgreSQL would take for a server.
                self._path.unlink(missing_ok=True)
            elif any(str(socket_dir) in argument for argument in process.cmdline()):
                self._end(process)

    def _end(self, server: psutil.Process) -> None:
        server.send_signal(signal.SIGINT)
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while server.status() != psutil.STATUS_ZOMBIE:
            if time.monotonic() > deadline:
                raise Conflict(
                    f"An earlier PostgreSQL still runs in {self._path.parent}. End process {server.pid}."
                )
            time.sleep(0.02)

    def _lines(self) -> list[str]:
        try:
            return [line.strip() for line in self._path.read_text().splitlines()]
        except FileNotFoundError:
            return []
