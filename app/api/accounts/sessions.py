"""Signing in, staying signed in, and signing out. The browser holds a secret, and we hold its hash.

For a user with a second factor, the password starts a session that can do nothing but give the code.
"""

import hmac
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any
from uuid import UUID

import sqlalchemy as sa

from app.api.accounts import audit, hashing, second_factor, throttle
from app.api.accounts.model import Person, Role
from app.api.accounts.tables import sessions, users
from app.api.accounts.throttle import Visitor
from app.api.accounts.users import folded
from app.db import Database
from app.errors import BadInput, Unauthorized
from app.settings import Settings

TIME_FOR_THE_CODE = timedelta(minutes=10)
# Most requests then only read.
_NOTE_ACTIVITY_EVERY = timedelta(seconds=30)
_AWAITS_CODE = second_factor.IS_SET_UP & ~sessions.c.gave_code


@dataclass(frozen=True)
class Started:
    secret: str = field(repr=False)
    awaits_code: bool = False


def sign_in(db: Database, name: str, password: str, visitor: Visitor) -> Started | None:
    """A wrong password, an unknown name and a disabled user all give None."""
    name = folded(name)
    counts = throttle.counts_for(db, name, visitor)
    throttle.admit(db, counts)
    account = sa.select(users.c.id, users.c.password_hash).where(users.c.name == name, ~users.c.disabled)
    with db.statements() as connection:
        found = connection.execute(account).first()
    if not hashing.is_password(password, found.password_hash if found else None) or not found:
        return None
    throttle.forgive(db, counts)
    with db.transaction() as tx:
        if tx.execute(account.with_for_update()).first() != found:  # changed while we were hashing
            return None
        if tx.scalar(sa.select(second_factor.IS_SET_UP).select_from(users).where(users.c.id == found.id)):
            return Started(_add(tx, found.id, gave_code=False), awaits_code=True)
        audit.record(tx, name, "sign_in", found.id)
        throttle.remember(tx, found.id, name, visitor)
        return Started(start(tx, found.id))


def awaits_code(db: Database, secret: str) -> bool:
    with db.statements() as connection:
        return connection.execute(_user_asked_for_code(secret)).first() is not None


def give_code(db: Database, secret: str, code: str, visitor: Visitor) -> Started | None:
    """A full session in the place of the one that awaited the code. A wrong code gives None."""
    with db.transaction() as tx:
        tx.execute(_user_asked_for_code(secret).with_for_update(of=users))
        # Asked again, since whoever had the lock before may have ended the session.
        if not (user := tx.execute(_user_asked_for_code(secret)).first()):
            raise Unauthorized("The time for the code is up. Sign in again.")
        if not second_factor.spend(tx, user.id, code):
            audit.record(tx, user.name, "give_wrong_code", user.id)
            return None
        action = "sign_in_by_recovery_code" if second_factor.is_recovery_code(code) else "sign_in"
        audit.record(tx, user.name, action, user.id)
        throttle.remember(tx, user.id, user.name, visitor)
        end(tx, secret)
        return Started(start(tx, user.id, gave_code=True))


def require_own_password(db: Database, person: Person, password: str) -> None:
    """Throttled as signing in is, or an unattended screen would allow any number of guesses."""
    counts = throttle.counts_when_signed_in(person.name)
    throttle.admit(db, counts)
    with db.statements() as connection:
        stored = connection.scalar(sa.select(users.c.password_hash).where(users.c.id == person.id))
    if not hashing.is_password(password, stored):
        raise BadInput("current: The current password is wrong. Type it again.")
    throttle.forgive(db, counts)


def start(tx: sa.Connection, user_id: UUID, *, gave_code: bool = False) -> str:
    tx.execute(users.update().where(users.c.id == user_id).values(signed_in_at=sa.func.now()))
    return _add(tx, user_id, gave_code=gave_code)


def resume(db: Database, settings: Settings, secret: str, *, is_activity: bool = True) -> Person | None:
    now = sa.func.now()
    is_live = sa.and_(
        sessions.c.seen_at > now - timedelta(minutes=settings.session_idle_minutes),
        sessions.c.created_at > now - timedelta(hours=settings.session_max_hours),
    )
    is_stale = (sessions.c.seen_at < now - _NOTE_ACTIVITY_EVERY).label("is_stale")
    query = sa.select(users, second_factor.IS_SET_UP, is_stale).join_from(users, sessions)
    with db.statements() as connection:
        row = connection.execute(
            query.where(_this(secret), is_live, ~users.c.disabled, ~_AWAITS_CODE)
        ).first()
        if not row:
            return None
        if row.is_stale and is_activity:
            connection.execute(sessions.update().where(_this(secret)).values(seen_at=now))
            connection.execute(sessions.delete().where(~is_live))
    return Person(
        id=row.id,
        name=row.name,
        is_administrator=row.role == Role.ADMINISTRATOR,
        has_password=row.password_hash is not None,
        has_second_factor=row.has_second_factor,
        needs_second_factor=settings.require_second_factor and not row.has_second_factor,
        csrf_token=hmac.digest(secret.encode(), b"csrf", "sha256").hex(),
    )


def keep_offered_key(tx: sa.Connection, secret: str, key: str) -> None:
    """With the session, so that only the browser that gave the password can finish setting it up."""
    tx.execute(sessions.update().where(_this(secret)).values(offered_key=key))


def offered_key(tx: sa.Connection, secret: str) -> str | None:
    key: str | None = tx.scalar(sa.select(sessions.c.offered_key).where(_this(secret)))
    return key


def end(tx: sa.Connection, secret: str) -> None:
    tx.execute(sessions.delete().where(_this(secret)))


def _add(tx: sa.Connection, user_id: UUID, *, gave_code: bool) -> str:
    secret = hashing.new_secret()
    tx.execute(sessions.insert().values(digest=hashing.digest(secret), user_id=user_id, gave_code=gave_code))
    return secret


def _this(secret: str) -> sa.ColumnElement[bool]:
    return sessions.c.digest == hashing.digest(secret)


def _user_asked_for_code(secret: str) -> sa.Select[*tuple[Any, ...]]:
    is_in_time = sessions.c.created_at > sa.func.now() - TIME_FOR_THE_CODE
    return sa.select(users).join(sessions).where(_this(secret), _AWAITS_CODE, is_in_time)
