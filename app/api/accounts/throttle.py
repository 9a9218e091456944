"""Limit guesses at a password across all web processes, so that a stranger's do not use up the user's.

A name counts whether or not anyone has it. Guesses at a code are limited in `second_factor`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from ipaddress import IPv6Address, ip_network
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from app.api.accounts.hashing import digest
from app.api.accounts.tables import known_places
from app.api.accounts.tables import sign_in_attempts as counts
from app.db import Database
from app.errors import TooOften

WINDOW = timedelta(minutes=15)
PER_PLACE = 10  # at one name, from one browser or address
PER_NAME = 50  # from all the addresses that its user has never signed in from
PER_ADDRESS = 50  # over all names; a whole office shares one
KNOWN_FOR = timedelta(days=90)


@dataclass(frozen=True)
class Visitor:
    address: str
    browser: str  # the secret in its cookie


@dataclass(frozen=True)
class Count:
    key: bytes
    limit: int
    name: str | None = None


def counts_for(db: Database, name: str, visitor: Visitor) -> list[Count]:
    """A browser in which the user has signed in has a count of its own, which nobody else can reach."""
    browser, address = _places(name, visitor)
    is_recent = known_places.c.seen_at > sa.func.now() - KNOWN_FOR
    query = sa.select(known_places.c.digest).where(known_places.c.digest.in_([browser, address]), is_recent)
    with db.statements() as connection:
        known = set(connection.scalars(query))
    if browser in known:
        return [Count(browser, PER_PLACE, name)]
    local = [
        Count(digest(f"address {_network(visitor.address)}"), PER_ADDRESS),
        Count(address, PER_PLACE, name),
    ]
    # The name comes last, so that an address which is turned away adds nothing more to it.
    return local if address in known else [*local, Count(digest(f"name {name}"), PER_NAME, name)]


def counts_when_signed_in(name: str) -> list[Count]:
    return [Count(digest(f"session {name}"), PER_PLACE, name)]


def admit(db: Database, applying: Sequence[Count]) -> None:
    """Counts the attempt before it is checked, so that many at once get no more guesses than one by one."""
    with db.statements() as connection:
        connection.execute(counts.delete().where(counts.c.since < sa.func.now() - WINDOW))
        for count in applying:
            one_more = (
                insert(counts)
                .values(digest=count.key, attempts=1, name_digest=digest(count.name) if count.name else None)
                .on_conflict_do_update(index_elements=["digest"], set_={"attempts": counts.c.attempts + 1})
            )
            if connection.execute(one_more.returning(counts.c.attempts)).scalar_one() > count.limit:
                raise TooOften("Too many attempts. Wait a quarter of an hour, then try again.")


def forgive(db: Database, applying: Sequence[Count]) -> None:
    """The password was right. Only this attempt is given back, since the others may be a stranger's."""
    with db.statements() as connection:
        for count in applying:
            this = counts.c.digest == count.key
            connection.execute(counts.update().where(this).values(attempts=counts.c.attempts - 1))


def remember(tx: sa.Connection, user_id: UUID, name: str, visitor: Visitor) -> None:
    tx.execute(known_places.delete().where(known_places.c.seen_at < sa.func.now() - KNOWN_FOR))
    places = insert(known_places).values(
        [{"user_id": user_id, "digest": one} for one in _places(name, visitor)]
    )
    tx.execute(places.on_conflict_do_update(index_elements=["digest"], set_={"seen_at": sa.func.now()}))


def start_afresh(tx: sa.Connection, user_id: UUID, name: str) -> None:
    """For a new password. Whoever knew the old one may have made any number of places known."""
    tx.execute(counts.delete().where(counts.c.name_digest == digest(name)))
    tx.execute(known_places.delete().where(known_places.c.user_id == user_id))


def _places(name: str, visitor: Visitor) -> tuple[bytes, bytes]:
    return digest(f"in {visitor.browser} {name}"), digest(f"at {_network(visitor.address)} {name}")


def _network(address: str) -> str:
    try:
        long = IPv6Address(address)
    except ValueError:
        return address
    # One line has a whole /64 to pick from.
    return str(long.ipv4_mapped or ip_network((int(long), 64), strict=False))
