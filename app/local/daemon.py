"""A server process that outlives Ctrl-C but never its owner."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from app.local.accounts import Account


class Daemon:
    """Starts at once, in a session of its own: the terminal's signals reach only the owner,
    which can finish its work before it calls `stop`."""

    def __init__(
        self,
        command: Sequence[str | Path],
        log: Path,
        *,
        account: Account | None = None,
        pass_fds: Sequence[int] = (),
    ) -> None:
        account = account or Account(os.geteuid(), os.getegid())
        keeper = Path(__file__).with_name("keeper.py")
        self._log = log
        with log.open("ab") as output:
            self._log_start = output.tell()
            self._keeper = subprocess.Popen(
                [sys.executable, "-I", "-S", keeper, str(account.uid), str(account.gid), *command],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                cwd="/",
                env=_environment(),
                pass_fds=pass_fds,
                start_new_session=True,
            )

    @property
    def is_running(self) -> bool:
        return self._keeper.poll() is None

    def wait_until(self, ready: Callable[[], bool], timeout: float) -> bool:
        """False if the server ended or the time ran out first."""
        deadline = time.monotonic() + timeout
        while self.is_running and time.monotonic() < deadline:
            if ready():
                return True
            time.sleep(0.02)
        return False

    def wait(self) -> bool:
        """Let a command run to its end, and tell whether it succeeded."""
        try:
            return self._keeper.wait() == 0
        finally:
            self.stop()

    def stop(self) -> None:
        assert self._keeper.stdin is not None
        self._keeper.stdin.close()
        self._keeper.wait()

    def last_words(self) -> str:
        """The end of what this run wrote to its log."""
        written = self._log.read_bytes()[self._log_start :].decode(errors="replace")
        return "\n".join(written.strip().splitlines()[-6:])


def _environment() -> dict[str, str]:
    """The server gets none of the owner's secrets, and no PGPORT or PGDATA meant for another server."""
    wanted = ("PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")
    return {name: os.environ[name] for name in wanted if name in os.environ} | {"LC_ALL": "C"}
