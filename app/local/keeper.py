"""Run a server until standard input closes: `python keeper.py UID GID COMMAND...`.

The owner holds the other end of that pipe, and the kernel closes it however the owner ends, even by
SIGKILL. This file runs apart from the package, on the standard library alone, to stay small.
"""

import os
import signal
import subprocess
import sys
import threading

PATIENCE_SECONDS = 60


def keep(uid: int, gid: int, command: list[str]) -> int:
    if uid != os.geteuid():
        os.setgroups([])
    server = subprocess.Popen(command, stdin=subprocess.DEVNULL, close_fds=False, user=uid, group=gid)

    def stop(*_: object) -> None:
        # To PostgreSQL, SIGTERM means "wait for every client to leave". SIGINT does not wait.
        server.send_signal(signal.SIGINT)
        signal.alarm(PATIENCE_SECONDS)

    def watch_owner() -> None:
        os.read(sys.stdin.fileno(), 1)
        stop()

    signal.signal(signal.SIGTERM, stop)
    signal.signal(signal.SIGALRM, lambda *_: server.kill())
    threading.Thread(target=watch_owner, daemon=True).start()
    return server.wait()


if __name__ == "__main__":
    sys.exit(keep(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:]))
