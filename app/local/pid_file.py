"""A PostgreSQL server's own account of itself, and what to do about one that a kill left behind."""

import signal
import time
from contextlib import suppress
from pathlib import Path

import psutil

from app.errors import Conflict

_PATIENCE_SECONDS = 60
_NO_PROCESS = 2**31 - 1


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
        with suppress(psutil.AccessDenied, ValueError):
            if self._see_off(abs(int(lines[0])), socket_dir) and self._path.exists():
                # PostgreSQL takes a zombie, or any program that has the pid now, for a live server. The
                # other lines stay: they tell it whether children of the old server still hold its memory.
                self._path.write_text("\n".join([str(_NO_PROCESS), *lines[1:], ""]))

    def _see_off(self, pid: int, socket_dir: Path) -> bool:
        """Whether no server has this pid, once ours has been told to stop."""
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(pid)
            if process.name() not in ("postgres", "postmaster"):
                return True
            command = " ".join(process.cmdline())  # empty for a process that is dying
            if str(socket_dir) in command:
                process.send_signal(signal.SIGINT)
            elif command:
                return False
            deadline = time.monotonic() + _PATIENCE_SECONDS
            while process.status() != psutil.STATUS_ZOMBIE:
                if time.monotonic() > deadline:
                    raise Conflict(
                        f"An earlier PostgreSQL still runs in {self._path.parent}. End process {pid}."
                    )
                time.sleep(0.02)
        return True

    def _lines(self) -> list[str]:
        try:
            return [line.strip() for line in self._path.read_text().splitlines()]
        except FileNotFoundError:
            return []
