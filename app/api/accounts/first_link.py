"""The way in without a default password: a link that works once, until an administrator has one."""

from datetime import timedelta
from urllib.parse import urlencode

import sqlalchemy as sa

from app.api.accounts import audit, hashing, sessions, users
from app.api.accounts.model import Role
from app.api.accounts.tables import sign_in_links
from app.api.accounts.tables import users as user_rows

NAME = "admin"
LIFETIME = timedelta(hours=24)


def issue(tx: sa.Connection, address: str, then: str) -> str | None:
    """A link that signs in and opens the page `then`. It replaces any earlier one."""
    tx.execute(sign_in_links.delete())
    if _is_administered(tx):
        return None
    secret = hashing.new_secret()
    tx.execute(sign_in_links.insert().values(digest=hashing.digest(secret)))
    return f"{address.rstrip('/')}/sign-in?{urlencode({'link': secret, 'next': then}, safe='/')}"


def redeem(tx: sa.Connection, secret: str) -> str | None:
    """A session's secret for the first administrator, who is made if need be."""
    spend = sign_in_links.delete().where(
        sign_in_links.c.digest == hashing.digest(secret),
        sign_in_links.c.created_at > sa.func.now() - LIFETIME,
    )
    if not tx.execute(spend).rowcount:
        return None
    users.lock(tx)
    if _is_administered(tx):
        return None
    first = next((user for user in users.every(tx) if user.role == Role.ADMINISTRATOR), None)
    user = first or users.add(tx, NAME, Role.ADMINISTRATOR, password=None)
    audit.record(tx, user.name, "sign_in_by_link", user.id)
    return sessions.start(tx, user.id)


def _is_administered(tx: sa.Connection) -> bool:
    can_sign_in = user_rows.c.role == Role.ADMINISTRATOR, user_rows.c.password_hash.is_not(None)
    return bool(tx.scalar(sa.select(sa.exists().where(*can_sign_in))))
