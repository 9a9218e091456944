"""A real MongoDB on a loopback port. A restart keeps the port and the data."""

from app.local import programs
from tests.support.loopback_daemon import LoopbackDaemon

MONGODB = programs.Program(
    title="MongoDB",
    commands=("mongod",),
    package="mongodb",
    version="8.0",
    download_mb=130,
    majors=range(6, 1000),
)


class MongoServer(LoopbackDaemon):
    program, ready = MONGODB, b"Waiting for connections"

    @property
    def url(self):
        return f"mongodb://127.0.0.1:{self.port}"

    def options(self, port):
        small = ["--wiredTigerCacheSizeGB", "0.25", "--setParameter", "diagnosticDataCollectionEnabled=false"]
        return ["--bind_ip", "127.0.0.1", "--port", port, "--nounixsocket", "--dbpath", self.folder, *small]
