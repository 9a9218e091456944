"""A real Redis or Valkey on a loopback port. It saves nothing, so a restart wipes it."""

import socket
from pathlib import Path

from app.local import programs
from app.local.daemon import Daemon

REDIS = programs.Program(
    title="Valkey",
    commands=("valkey-server", "redis-server"),
    package="valkey-server",
    version="9",
    download_mb=10,
    majors=range(7, 1000),
)


class RedisServer:
    def __init__(self, folder: Path):
        self.folder = folder.resolve()
        self.port = None
        self._daemon = None

    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        executable = programs.locate(REDIS)
        self.folder.mkdir(parents=True, exist_ok=True)
        # Another test may take a free port before the server binds it.
        for _ in range(5):
            port = self.port or free_port()
            options = ["--bind", "127.0.0.1", "--port", str(port), "--dir", self.folder, "--save", ""]
            daemon = Daemon([executable, *options], self.folder / "redis.log")
            if daemon.wait_until(lambda d=daemon: "Ready to accept connections" in d.last_words(), 30):
                self.port, self._daemon = port, daemon
                return
            daemon.stop()
        raise RuntimeError(f"Redis did not start:\n{daemon.last_words()}")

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
