"""Limit guesses at a password, across all web processes. A name counts whether or not anyone has it."""

from datetime import timedelta
from ipaddress import IPv6Address, ip_network

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from app.api.accounts.hashing import digest
from app.api.accounts.tables import sign_in_attempts as counts
from app.db import Database
from app.errors import TooOften

WINDOW = timedelta(minutes=15)
PER_NAME = 10
PER_ADDRESS = 50  # a whole office shares one


def admit(db: Database, name: str, address: str) -> None:
    """Counts the attempt before it is checked, so that many at once get no more guesses than one by one."""
    with db.statements() as connection:
        connection.execute(counts.delete().where(counts.c.since < sa.func.now() - WINDOW))
        for key, limit in ((_of_address(address), PER_ADDRESS), (_of_name(name), PER_NAME)):
            count = (
                insert(counts)
                .values(digest=key, attempts=1)
                .on_conflict_do_update(index_elements=["digest"], set_={"attempts": counts.c.attempts + 1})
            )
            if connection.execute(count.returning(counts.c.attempts)).scalar_one() > limit:
                raise TooOften("Too many attempts. Wait a quarter of an hour, then try again.")


def forgive(db: Database, name: str, address: str) -> None:
    """The password was right. The address gets back this one attempt, and not those at other names."""
    with db.statements() as connection:
        unlock(connection, name)
        this_address = counts.c.digest == _of_address(address)
        connection.execute(counts.update().where(this_address).values(attempts=counts.c.attempts - 1))


def unlock(tx: sa.Connection, name: str) -> None:
    tx.execute(counts.delete().where(counts.c.digest == _of_name(name)))


def _of_name(name: str) -> bytes:
    return digest(f"name {name}")


def _of_address(address: str) -> bytes:
    try:
        long = IPv6Address(address)
    except ValueError:
        return digest(f"address {address}")
    # One line has a whole /64 to pick from.
    return digest(f"address {long.ipv4_mapped or ip_network((int(long), 64), strict=False)}")
