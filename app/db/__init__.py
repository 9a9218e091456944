"""Connections to PostgreSQL, the schema's migrations, and what its errors mean."""

import hashlib
import json
import select
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

import psycopg
import sqlalchemy as sa
from sqlalchemy import event, exc
from sqlalchemy.pool import ConnectionPoolEntry

from app.db.deadlines import WatchedConnection
from app.errors import Unavailable

if TYPE_CHECKING:
    from alembic.config import Config

T = TypeVar("T")

metadata = sa.MetaData(
    naming_convention={
        "pk": "%(table_name)s_pkey",
        "fk": "%(table_name)s_%(column_0_name)s_fkey",
        "uq": "%(table_name)s_%(column_0_N_name)s_key",
        "ix": "%(table_name)s_%(column_0_N_name)s_idx",
    }
)

Timestamp = sa.DateTime(timezone=True)

# Without these, a server that vanishes is waited for until TCP gives up, a quarter of an hour later.
_NETWORK = {"connect_timeout": 3, "keepalives_idle": 10, "keepalives_interval": 2, "tcp_user_timeout": 15_000}
_SESSION = {"timezone": "UTC", "jit": "off"}
# Long enough to wait out a migration's locks. A connection that is merely silent is given up far sooner.
_DEADLINE = {"statement_timeout": "120s"}
_MIGRATION_TRIES = 5


class SchemaBehind(Unavailable):
    """A table, column or function is missing."""


class Database:
    """A pool of connections. Nothing connects before the first use.

    Every statement has a deadline, unless the pool `is_patient`, as one for a migration must be.
    """

    def __init__(
        self,
        url: str,
        *,
        connections: int = 10,
        session: dict[str, str] | None = None,
        is_patient: bool = False,
    ) -> None:
        address = sa.make_url(url).set(drivername="postgresql+psycopg")
        self._session = _SESSION | ({} if is_patient else _DEADLINE) | (session or {})
        self._engine = sa.create_engine(
            address,
            pool_size=connections,
            max_overflow=0,
            pool_timeout=10,
            pool_use_lifo=True,
            hide_parameters=True,
            json_serializer=storable_json,
            connect_args={name: value for name, value in _NETWORK.items() if name not in address.query},
        )
        self._autocommit = self._engine.execution_options(isolation_level="AUTOCOMMIT")
        event.listen(self._engine, "connect", self._prepare)
        event.listen(self._engine, "checkout", _discard_if_closed)
        if not is_patient:
            event.listen(self._engine, "do_connect", _connect_watched)

    def transaction(self) -> AbstractContextManager[sa.Connection]:
        """Commits when the block ends, and rolls back if it raises."""
        return self._engine.begin()

    def connection(self) -> sa.Connection:
        """For a caller that commits by itself."""
        return self._engine.connect()

    def statements(self) -> AbstractContextManager[sa.Connection]:
        """Each statement commits by itself, which saves the round trips of BEGIN and COMMIT."""
        return self._autocommit.connect()

    def close(self) -> None:
        self._engine.dispose()

    def _prepare(self, connection: psycopg.Connection, entry: ConnectionPoolEntry) -> None:
        entry.info["is_new"] = True
        each = "SELECT set_config(key, value, false) FROM json_each_text(%s)"
        connection.execute(each, [json.dumps(self._session)])
        connection.commit()
        if "plan_cache_mode" not in self._session:
            # A prepared statement soon gets one plan for all values, and a filter's best plan depends on its
            # value. So only those that ask for it are prepared.
            connection.prepare_threshold = sys.maxsize


def _connect_watched(
    _: object, __: object, arguments: list[Any], options: dict[str, Any]
) -> WatchedConnection:
    return WatchedConnection.open(*arguments, **options)


def _discard_if_closed(connection: psycopg.Connection, entry: ConnectionPoolEntry, _: object) -> None:
    if entry.info.pop("is_new", False):  # After two refusals the pool raises an error that names no outage.
        return
    if connection.closed or (isinstance(connection, WatchedConnection) and connection.is_suspect):
        raise exc.DisconnectionError
    # An idle connection has something to read only when the server said goodbye: a ping at no round trip.
    poll = select.poll()
    poll.register(connection.fileno(), select.POLLIN)
    if poll.poll(0):
        raise exc.DisconnectionError


def driver(tx: sa.Connection) -> psycopg.Connection:
    """For the few statements that every job runs, where SQLAlchemy would cost more than PostgreSQL."""
    return cast(psycopg.Connection, tx.connection.driver_connection)


@contextmanager
def advisory_lock(db: Database, name: str) -> Iterator[sa.Connection | None]:
    """The connection that holds the lock, or None if another process has it."""
    key = int.from_bytes(hashlib.sha256(name.encode(errors="replace")).digest()[:8], signed=True)
    with db.statements() as connection:
        if not connection.scalar(sa.select(sa.func.pg_try_advisory_lock(sa.literal(key, sa.BigInteger)))):
            yield None
            return
        try:
            yield connection
        finally:
            connection.invalidate()  # ends the session; back in the pool it would keep the lock


def storable(text: str) -> str:
    """PostgreSQL takes neither NUL nor half a surrogate pair, and mail brings both."""
    return text.replace("\0", "").encode(errors="replace").decode()


def storable_json(value: object) -> str:
    def clean(node: Any) -> Any:
        if isinstance(node, dict):
            return {storable(str(key)): clean(item) for key, item in node.items()}
        if isinstance(node, list | tuple):
            return [clean(item) for item in node]
        return storable(node) if isinstance(node, str) else node

    return json.dumps(clean(value), ensure_ascii=False)


def as_json_array(texts: Iterable[str]) -> str:
    """For hundreds of values, which psycopg would quote one by one in Python to send them as an array."""
    return json.dumps(list(texts), ensure_ascii=False)


def _sqlstate(error: BaseException) -> str:
    return getattr(getattr(error, "orig", error), "sqlstate", None) or ""


def is_contention(error: BaseException) -> bool:
    """A deadlock, a serialisation failure or a time-out: the same work may pass next time."""
    return _sqlstate(error).startswith(("40", "55P03", "57014", "25P03"))


def despite_contention(work: Callable[[], T], *, tries: int) -> T:
    for _ in range(tries - 1):
        try:
            return work()
        except exc.DBAPIError as error:
            if not is_contention(error):
                raise
    return work()


def outage(error: BaseException) -> Unavailable | None:
    """The error in an operator's words, if it means that the database cannot serve anyone just now."""
    state = _sqlstate(error)
    if state in ("42P01", "42703", "42883"):  # no such table, column or function
        return SchemaBehind("The database's schema is out of date. Run `sortroom migrate`.")
    lost = (
        isinstance(getattr(error, "orig", error), psycopg.OperationalError | psycopg.InterfaceError)
        and not state
    )
    # Connection, login, resources (a full disk), shutdown, and a primary that became a read-only replica.
    if lost or isinstance(error, exc.TimeoutError) or state.startswith(("08", "28", "53", "57P", "25006")):
        return Unavailable("The database does not answer. Check that PostgreSQL runs, and DATABASE_URL.")
    return None


def alembic_config(url: str) -> "Config":
    from alembic.config import Config  # 10 MB that only a migration needs

    package = Path(__file__).parents[1]
    # A wheel carries the folder inside the package; a checkout has it alongside.
    scripts = package / "migrations" if (package / "migrations").is_dir() else package.parent / "migrations"
    config = Config(attributes={"url": url})
    config.set_main_option("script_location", str(scripts).replace("%", "%%"))
    return config


def migrate(url: str) -> str | None:
    """Bring the schema up to date, and return its revision. Any number of processes may try at once."""
    from alembic import command
    from alembic.script import ScriptDirectory

    config = alembic_config(url)
    # Beside live traffic, it may be the one that PostgreSQL gives up to end a deadlock.
    despite_contention(lambda: command.upgrade(config, "head"), tries=_MIGRATION_TRIES)
    return ScriptDirectory.from_config(config).get_current_head()
