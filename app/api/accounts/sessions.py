"""Signing in, staying signed in, and signing out. The browser holds a secret, and we hold its hash."""

import hmac
from datetime import timedelta
from uuid import UUID

import sqlalchemy as sa

from app.api.accounts import audit, hashing, throttle
from app.api.accounts.model import Person, Role
from app.api.accounts.tables import sessions, users
from app.api.accounts.users import folded
from app.db import Database
from app.settings import Settings

# Most requests then only read.
_NOTE_ACTIVITY_EVERY = timedelta(seconds=30)


def sign_in(db: Database, name: str, password: str, address: str) -> str | None:
    """A new session's secret. A wrong password, an unknown name and a disabled user all give None."""
    name = folded(name)
    throttle.admit(db, name, address)
    account = sa.select(users.c.id, users.c.password_hash).where(users.c.name == name, ~users.c.disabled)
    with db.statements() as connection:
        found = connection.execute(account).first()
    if not hashing.is_password(password, found.password_hash if found else None) or not found:
        return None
    throttle.forgive(db, name, address)
    with db.transaction() as tx:
        if tx.execute(account.with_for_update()).first() != found:  # changed while we were hashing
            return None
        audit.record(tx, name, "sign_in", found.id)
        return start(tx, found.id)


def is_own_password(db: Database, person: Person, password: str, address: str) -> bool:
    """Throttled as signing in is, or an unattended screen would allow any number of guesses."""
    throttle.admit(db, person.name, address)
    with db.statements() as connection:
        stored = connection.scalar(sa.select(users.c.password_hash).where(users.c.id == person.id))
    if is_right := hashing.is_password(password, stored):
        throttle.forgive(db, person.name, address)
    return is_right


def start(tx: sa.Connection, user_id: UUID) -> str:
    secret = hashing.new_secret()
    tx.execute(users.update().where(users.c.id == user_id).values(signed_in_at=sa.func.now()))
    tx.execute(sessions.insert().values(digest=hashing.digest(secret), user_id=user_id))
    return secret


def resume(db: Database, settings: Settings, secret: str) -> Person | None:
    now, this = sa.func.now(), sessions.c.digest == hashing.digest(secret)
    is_live = sa.and_(
        sessions.c.seen_at > now - timedelta(minutes=settings.session_idle_minutes),
        sessions.c.created_at > now - timedelta(hours=settings.session_max_hours),
    )
    is_stale = (sessions.c.seen_at < now - _NOTE_ACTIVITY_EVERY).label("is_stale")
    with db.statements() as connection:
        query = sa.select(users, is_stale).join(sessions).where(this, is_live, ~users.c.disabled)
        if not (row := connection.execute(query).first()):
            return None
        if row.is_stale:
            connection.execute(sessions.update().where(this).values(seen_at=now))
            connection.execute(sessions.delete().where(~is_live))
    return Person(
        id=row.id,
        name=row.name,
        is_administrator=row.role == Role.ADMINISTRATOR,
        has_password=row.password_hash is not None,
        csrf_token=hmac.digest(secret.encode(), b"csrf", "sha256").hex(),
    )


def end(tx: sa.Connection, secret: str) -> None:
    tx.execute(sessions.delete().where(sessions.c.digest == hashing.digest(secret)))
