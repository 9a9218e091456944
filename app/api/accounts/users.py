"""Users are disabled and never deleted, so that a name in the record means one person for good."""

import re
import unicodedata
from datetime import datetime
from uuid import UUID

import sqlalchemy as sa
from pydantic import BaseModel
from sqlalchemy.dialects.postgresql import insert

from app.api.accounts import hashing, second_factor, throttle
from app.api.accounts.model import Role
from app.api.accounts.tables import sessions, users
from app.db import storable
from app.errors import BadInput, Conflict, NotFound

# Changes that no user made are recorded under these, or under a name with a colon.
_RESERVED = {"api", "cli", "sortroom"}
# What phones and German keyboards make of an apostrophe.
_APOSTROPHES = str.maketrans(dict.fromkeys("’‘´`", "'"))
_USERS = sa.select(users, second_factor.IS_SET_UP)


class User(BaseModel, from_attributes=True):
    id: UUID
    name: str
    role: Role
    disabled: bool
    created_at: datetime
    signed_in_at: datetime | None
    has_second_factor: bool


def folded(name: str) -> str:
    return unicodedata.normalize("NFKC", storable(name).translate(_APOSTROPHES)).strip().lower()


def checked_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w .'@+-]{0,63}", name := folded(name)):
        raise BadInput("name: A name has up to 64 letters, digits, spaces and . ' @ + - _. Choose another.")
    if name in _RESERVED:
        raise BadInput("name: Sortroom uses this name itself. Choose another.")
    return name


def add(tx: sa.Connection, name: str, role: Role, password: str | None) -> User:
    stored = None if password is None else hashing.hash_password(password)
    new = insert(users).values(name=checked_name(name), role=role, password_hash=stored)
    if not (user_id := tx.scalar(new.on_conflict_do_nothing().returning(users.c.id))):
        raise Conflict("name: This name is taken. Choose another.")
    return get(tx, user_id)


def get(tx: sa.Connection, user_id: UUID) -> User:
    if not (row := tx.execute(_USERS.where(users.c.id == user_id)).first()):
        raise NotFound("No user has this id. Take one from the list.")
    return User.model_validate(row)


def every(tx: sa.Connection) -> list[User]:
    return [User.model_validate(row) for row in tx.execute(_USERS.order_by("disabled", "name"))]


def named(tx: sa.Connection, name: str) -> User:
    if not (row := tx.execute(_USERS.where(users.c.name == folded(name))).first()):
        raise NotFound("No user has this name. `sortroom users list` shows them.")
    return User.model_validate(row)


def lock(tx: sa.Connection) -> None:
    """For a decision that rests on who else there is. Nobody's reading waits for it."""
    tx.execute(sa.text("LOCK TABLE users IN EXCLUSIVE MODE"))


def change(
    tx: sa.Connection,
    user_id: UUID,
    *,
    role: Role | None = None,
    disabled: bool | None = None,
    password: str | None = None,
) -> User:
    """A new password, or being disabled, ends the user's sessions."""
    stored = None if password is None else hashing.hash_password(password)
    given = {"role": role, "disabled": disabled, "password_hash": stored}
    values = {column: value for column, value in given.items() if value is not None}
    lock(tx)
    had_administrator = _has_administrator(tx)
    tx.execute(users.update().where(users.c.id == user_id).values(values))
    user = get(tx, user_id)
    if had_administrator and not _has_administrator(tx):
        raise Conflict("This is the last administrator. Make another user one first.")
    if stored or disabled:
        sign_out_everywhere(tx, user_id)
    if stored:
        throttle.start_afresh(tx, user_id, user.name)
        second_factor.forget_wrong_codes(tx, user_id)
    return user


def reset_second_factor(tx: sa.Connection, user_id: UUID) -> User:
    """Ends the user's sessions too, since one of them may be on the phone that was lost."""
    lock(tx)
    second_factor.remove(tx, user_id)
    sign_out_everywhere(tx, user_id)
    return get(tx, user_id)


def sign_out_everywhere(tx: sa.Connection, user_id: UUID) -> None:
    tx.execute(sessions.delete().where(sessions.c.user_id == user_id))


def _has_administrator(tx: sa.Connection) -> bool:
    return bool(
        tx.scalar(sa.select(sa.exists().where(users.c.role == Role.ADMINISTRATOR, ~users.c.disabled)))
    )
