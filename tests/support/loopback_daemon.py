"""A real server on a loopback port, which it keeps over a restart."""

import socket

from app.local import programs
from app.local.daemon import Daemon


class LoopbackDaemon:
    """A subclass gives `program`, the words `ready` that it logs, and `options(port)`."""

    def __init__(self, folder):
        self.folder = folder.resolve()
        self.port = None
        self._daemon = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        executable, log = programs.locate(self.program), self.folder / "server.log"
        self.folder.mkdir(parents=True, exist_ok=True)
        # Another test may take a free port before the server binds it.
        for _ in range(5):
            port = self.port or free_port()
            log.unlink(missing_ok=True)
            daemon = Daemon([executable, *self.options(str(port))], log)
            if daemon.wait_until(lambda: self.ready in log.read_bytes(), 60):
                self.port, self._daemon = port, daemon
                return
            daemon.stop()
        raise RuntimeError(f"{self.program.title} did not start:\n{daemon.last_words()}")

    def stop(self):
        if self._daemon:
            self._daemon.stop()
            self._daemon = None

    def restart(self):
        self.stop()
        self.start()


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
