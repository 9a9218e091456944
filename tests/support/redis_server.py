"""A real Redis or Valkey on a loopback port. It saves nothing, so a restart wipes it."""

from app.local import programs
from tests.support.loopback_daemon import LoopbackDaemon

REDIS = programs.Program(
    title="Valkey",
    commands=("valkey-server", "redis-server"),
    package="valkey-server",
    version="9",
    download_mb=10,
    majors=range(7, 1000),
)


class RedisServer(LoopbackDaemon):
    program, ready = REDIS, b"Ready to accept connections"

    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def options(self, port):
        return ["--bind", "127.0.0.1", "--port", port, "--dir", self.folder, "--save", ""]
