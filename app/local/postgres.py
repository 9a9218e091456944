"""A private PostgreSQL in a folder, for one owner at a time, on a socket that nobody else can open.

The folder holds `cluster/` (the data), `server.log` and `lock`.
"""

import fcntl
import hashlib
import os
import shutil
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Self
from urllib.parse import quote

from app.errors import Conflict, Unavailable
from app.local import programs
from app.local.accounts import server_account, server_can_reach
from app.local.daemon import Daemon
from app.local.pid_file import PidFile

POSTGRESQL = programs.Program(
    title="PostgreSQL",
    commands=("postgres",),
    companions=("initdb",),
    package="postgresql",
    version="18",
    download_mb=50,
    majors=range(14, 1000),
    folders=(
        "usr/lib/postgresql/*/bin",
        "usr/pgsql-*/bin",
        "opt/homebrew/opt/postgresql*/bin",
        "usr/local/opt/postgresql*/bin",
        "home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
    ),
)

# Recovery after a power cut replays the log before the server answers.
_START_SECONDS = 300
_LEFTOVER_SECONDS = 60
# Under the plain C locale, lower() and ILIKE would not know that Ä and ä are one letter.
_LOCALE = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"


class FolderInUse(Conflict):
    """Another Sortroom has the folder, and runs the server in it."""


class Postgres:
    """`durable=False` turns fsync off: quicker, and only for data that may be lost.

    `at_least` is the oldest major version that will do for new data.
    """

    def __init__(self, data_dir: Path, *, durable: bool = True, at_least: int = 0) -> None:
        self.data_dir = data_dir.resolve()
        self._durable = durable
        self._at_least = at_least
        self._account = server_account()
        self._cluster = self.data_dir / "cluster"
        self._pid_file = PidFile(self._cluster)
        self._log = self.data_dir / "server.log"
        # A socket's path must stay under about 100 bytes, which rules out the data folder and
        # TMPDIR. The name follows from the folder, so that the URL holds over a restart.
        digest = hashlib.sha256(os.fsencode(self.data_dir)).hexdigest()[:12]
        self._socket_dir = Path(f"/tmp/sortroom-{os.geteuid()}-{digest}")
        self._running = ExitStack()
        self._server: Daemon | None = None

    @property
    def url(self) -> str:
        return f"postgresql://sortroom@/postgres?host={quote(str(self._socket_dir))}&port=5432"

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        """Returns once the server accepts connections."""
        with ExitStack() as stack:
            stack.enter_context(self._lock())
            postgres = programs.locate(self._program())
            if not self._cluster.exists():
                self._create_cluster(postgres.with_name("initdb"))
            self._pid_file.clear_leftovers(self._socket_dir)
            self._account.take(self._cluster)
            stack.enter_context(self._private_socket_dir())
            self._server = self._serve(postgres)
            stack.callback(self._server.stop)
            self._running = stack.pop_all()

    def stop(self) -> None:
        """Disconnects the clients, and returns once the server has ended."""
        self._running.close()

    def require_running(self) -> None:
        if self._server and not self._server.is_running:
            raise Unavailable(
                "PostgreSQL has ended, so Sortroom has stopped. Put right what it says, and start again. "
                f"From {self._log}:\n{self._server.last_words()}"
            )

    def restart(self) -> None:
        self.stop()
        self.start()

    @contextmanager
    def _lock(self) -> Iterator[None]:
        try:
            self.data_dir.mkdir(parents=True, exist_ok=True)
            lock = (self.data_dir / "lock").open("w")
        except OSError as error:
            raise Unavailable(
                f"Cannot keep data in {self.data_dir}: {error.strerror}. "
                "Choose a folder that you can write to."
            ) from error
        with lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise FolderInUse(
                    f"The data folder {self.data_dir} is in use by another Sortroom. "
                    "Stop that one, or choose another folder with --data-dir."
                ) from None
            yield

    def _program(self) -> programs.Program:
        """Any recent PostgreSQL for new data; for old data, only the major version that wrote it."""
        if not self._cluster.exists():
            majors = range(max(self._at_least, POSTGRESQL.majors.start), POSTGRESQL.majors.stop)
            return replace(
                POSTGRESQL, version=str(max(self._at_least, int(POSTGRESQL.version))), majors=majors
            )
        try:
            major = int((self._cluster / "PG_VERSION").read_text())
        except (OSError, ValueError) as error:
            raise Unavailable(
                f"{self._cluster} has no readable PG_VERSION. Run Sortroom as the user who made the folder, "
                "restore it from a backup, or choose another with --data-dir."
            ) from error
        return replace(POSTGRESQL, version=str(major), majors=range(major, major + 1))

    def _create_cluster(self, initdb: Path) -> None:
        # Built aside and renamed, so that an interrupted first start leaves no half of a cluster.
        draft = self.data_dir / "cluster.new"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(mode=0o700)
        self._account.take(draft)
        options = ["--username=sortroom", "--auth=trust", "--encoding=UTF8", f"--locale={_LOCALE}"]
        run = self._launch(initdb, draft, options if self._durable else [*options, "--no-sync"])
        if not run.wait():
            raise Unavailable(f"PostgreSQL could not set up {self.data_dir}:\n{run.last_words()}")
        draft.rename(self._cluster)

    def _serve(self, postgres: Path) -> Daemon:
        settings = {
            "listen_addresses": "",
            "unix_socket_directories": self._socket_dir,
            "port": 5432,
            "max_connections": 200,
            "timezone": "UTC",
            # By default an error is logged with its statement and row, which may quote a letter.
            "log_min_error_statement": "panic",
            "log_error_verbosity": "terse",
            "log_checkpoints": "off",
        }
        if not self._durable:
            settings |= {"fsync": "off", "full_page_writes": "off"}
        options = [f"--{name}={value}" for name, value in settings.items()]

        deadline = time.monotonic() + _LEFTOVER_SECONDS
        while True:
            with ExitStack() as unless_ready:
                server = self._launch(postgres, self._cluster, options)
                unless_ready.callback(server.stop)
                if server.wait_until(self._is_ready, _START_SECONDS):
                    unless_ready.pop_all()
                    return server
            # The children of a killed server take a moment to notice and let go of its memory.
            if "is still in use" not in server.last_words() or time.monotonic() > deadline:
                raise Unavailable(f"PostgreSQL did not start. From {self._log}:\n{server.last_words()}")

    def _launch(self, executable: Path, cluster: Path, options: list[str]) -> Daemon:
        if server_can_reach(self.data_dir):
            return Daemon([executable, "-D", cluster, *options], self._log, account=self._account)
        if not Path("/proc/self/fd").is_dir():
            raise Unavailable(
                f"PostgreSQL does not run as root, and no other user can reach {self.data_dir}. "
                "Run Sortroom as an ordinary user, or choose another folder with --data-dir."
            )
        # Handed the open folder, the server needs no way through the closed ones above it. The data
        # stays where it was asked for, and nobody's home has to be opened.
        handle = os.open(cluster, os.O_RDONLY | os.O_DIRECTORY)
        try:
            command: list[str | Path] = [executable, "-D", f"/proc/self/fd/{handle}", *options]
            return Daemon(command, self._log, account=self._account, pass_fds=[handle])
        finally:
            os.close(handle)

    def _is_ready(self) -> bool:
        # The pid file of a killed server says "ready" too, but its socket was removed.
        return (self._socket_dir / ".s.PGSQL.5432").exists() and self._pid_file.says_ready()

    @contextmanager
    def _private_socket_dir(self) -> Iterator[None]:
        """The folder's permissions are all that guards the database, so it is always made anew."""
        shutil.rmtree(self._socket_dir, ignore_errors=True)
        try:
            self._socket_dir.mkdir(mode=stat.S_IRWXU)
        except OSError as error:
            raise Unavailable(
                f"Cannot make {self._socket_dir} for the database's socket: {error.strerror}. "
                "See that /tmp is writable and holds nothing of that name."
            ) from error
        self._account.take(self._socket_dir)
        try:
            yield
        finally:
            shutil.rmtree(self._socket_dir, ignore_errors=True)
