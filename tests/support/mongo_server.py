"""A real MongoDB on a loopback port. A restart keeps the port and the data."""

from pathlib import Path

from app.local import programs
from app.local.daemon import Daemon
from tests.support.redis_server import free_port

MONGODB = programs.Program(
    title="MongoDB",
    commands=("mongod",),
    package="mongodb",
    version="8.0",
    download_mb=130,
    majors=range(6, 1000),
)


class MongoServer:
    def __init__(self, folder: Path):
        self.folder = folder.resolve()
        self.port = None
        self._daemon = None

    @property
    def url(self):
        return f"mongodb://127.0.0.1:{self.port}"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        executable = programs.locate(MONGODB)
        self.folder.mkdir(parents=True, exist_ok=True)
        # Another test may take a free port before the server binds it.
        for _ in range(5):
            port = self.port or free_port()
            options = [
                "--bind_ip",
                "127.0.0.1",
                "--port",
                str(port),
                "--nounixsocket",
                "--dbpath",
                self.folder,
            ]
            small = [
                "--wiredTigerCacheSizeGB",
                "0.25",
                "--setParameter",
                "diagnosticDataCollectionEnabled=false",
            ]
            log = self.folder / "mongod.log"
            log.unlink(missing_ok=True)
            daemon = Daemon([executable, *options, *small], log)
            if daemon.wait_until(lambda log=log: b"Waiting for connections" in log.read_bytes(), 60):
                self.port, self._daemon = port, daemon
                return
            daemon.stop()
        raise RuntimeError(f"MongoDB did not start:\n{daemon.last_words()}")

    def stop(self):
        if self._daemon:
            self._daemon.stop()
            self._daemon = None
