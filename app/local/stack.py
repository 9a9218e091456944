"""The web server and the worker in one process, sharing one broker and one shutdown."""

import errno
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from app import db, logs
from app.deliveries.alerts import MailAlerts
from app.errors import Conflict, Unavailable
from app.intake import watches
from app.jobs import broker as brokers
from app.jobs.shutdown import Shutdown
from app.jobs.worker import service
from app.kinds import job_kinds
from app.local import tesseract
from app.local.postgres import Postgres
from app.schema import NewerSchema
from app.settings import Settings
from app.web import create_app


def listen(host: str, port: int) -> socket.socket:
    """Take the port before anything else starts, so that a taken one costs no wait. 0 is any free port."""
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise Conflict(
                f"Port {port} is in use. Stop what holds it, or choose another with --port."
            ) from None
        raise Unavailable(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Choose another --host or --port."
        ) from None


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


@contextmanager
def serving(settings: Settings, listener: socket.socket) -> Iterator[Shutdown]:
    """Migrated and answering inside the block. Leaving it drains the jobs and requests in hand."""
    logs.configure(settings)
    tesseract.fetch_on_demand()
    try:
        db.migrate(settings.require_database())
    except NewerSchema as newer:
        raise Conflict(
            f"{newer} Upgrade Sortroom, or restore an earlier backup into a new database."
        ) from None
    shutdown = Shutdown(settings.shutdown_timeout)
    shutdown.install()
    try:
        broker = brokers.connect(settings)
        service.start(settings, broker, shutdown, job_kinds(settings), MailAlerts(settings))
        watches.start(settings, broker, shutdown)
        config = uvicorn.Config(
            create_app(settings, broker=broker, shutdown=shutdown),
            log_config=None,
            access_log=False,
            timeout_graceful_shutdown=int(settings.shutdown_timeout),
        )
        _WebServer(config).start(listener, shutdown)
        yield shutdown
    finally:
        shutdown.run()


def wait(shutdown: Shutdown, postgres: Postgres | None) -> None:
    """Until a shutdown is requested. Raises if our own database ends first, as nobody would restart it."""
    while not shutdown.wait(0.5):
        if postgres:
            postgres.require_running()


class _WebServer(uvicorn.Server):
    """Away from the main thread uvicorn leaves the signals alone, so `Shutdown` has them to itself."""

    def __init__(self, config: uvicorn.Config) -> None:
        super().__init__(config)
        self._settled = threading.Event()

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._settled.set()

    def start(self, listener: socket.socket, shutdown: Shutdown) -> None:
        """Serves until the jobs have drained, so that /readyz can say so and no reply is turned away."""

        def serve() -> None:
            try:
                self.run([listener])
            finally:
                self._settled.set()
                shutdown.request("the web server ended")

        def stop() -> None:
            self.should_exit = True
            thread.join()

        thread = threading.Thread(target=serve, name="web", daemon=True)
        thread.start()
        self._settled.wait()
        shutdown.on_cleanup(stop)
        if not self.started:
            raise Unavailable("The web server did not start. The log above says why.")
