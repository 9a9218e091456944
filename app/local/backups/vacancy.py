"""Whether a database holds anything that could be lost, and clearing one that does not."""

import sqlalchemy as sa

from app import schema
from app.db import Database, despite_contention
from app.errors import Conflict

_VERSION_TABLE = "alembic_version"
# What migrating and merely running fill in.
_HOUSEKEEPING = {
    _VERSION_TABLE,
    "counters",
    "daily_counts",
    "fingerprint_keys",
    "mailbox_bookmarks",
    "sign_in_attempts",
    "sign_in_links",
    "workers",
    "zendesk_sweeps",
}
_LOCK_ATTEMPTS = 10

_OWN_FUNCTIONS = sa.text("""
    SELECT oid::regprocedure::text FROM pg_proc
    WHERE pronamespace = current_schema()::text::regnamespace AND proowner = current_user::text::regrole
        AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = pg_proc.oid AND deptype = 'e')
""")


def tables(connection: sa.Connection) -> list[str]:
    return sorted(sa.inspect(connection).get_table_names())


def is_sortrooms(connection: sa.Connection) -> bool:
    return {_VERSION_TABLE, "bookings"} <= set(tables(connection))


def occupied(connection: sa.Connection) -> list[str]:
    """The tables that have data, or are not Sortroom's."""
    if not is_sortrooms(connection):
        return tables(connection)

    def has_rows(name: str) -> bool:
        return bool(connection.scalar(sa.select(sa.exists().select_from(sa.table(name)))))

    return [
        name
        for name in tables(connection)
        if name not in _HOUSEKEEPING and (name not in schema.metadata.tables or has_rows(name))
    ]


def require(connection: sa.Connection) -> None:
    if names := occupied(connection):
        raise Conflict(
            f"The database has data, such as in the table {names[0]}, and was left as it is. "
            "Name a new folder with --data-dir, or point DATABASE_URL at a new database."
        )


def clear(db: Database) -> bool:
    """Drop an unused schema, such as a first deploy leaves. Tells whether there was one."""
    # An idle worker takes the same locks in another order.
    return despite_contention(lambda: _clear(db), tries=_LOCK_ATTEMPTS)


def _clear(db: Database) -> bool:
    with db.transaction() as tx:
        require(tx)
        if not (names := ", ".join(tables(tx))):
            return False
        tx.execute(sa.text(f"LOCK {names}"))
        require(tx)  # a reply may have been accepted just before the lock
        tx.execute(sa.text(f"DROP TABLE {names} CASCADE"))
        for function in tx.scalars(_OWN_FUNCTIONS).all():
            tx.exec_driver_sql(f"DROP ROUTINE IF EXISTS {function} CASCADE")
        return True
