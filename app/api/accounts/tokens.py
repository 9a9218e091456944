"""Named API tokens. A revoked one keeps its name, so that the record stays unambiguous."""

from collections.abc import Collection
from datetime import datetime, timedelta
from uuid import UUID

import sqlalchemy as sa
from pydantic import BaseModel, Field
from sqlalchemy.dialects.postgresql import insert

from app.api.accounts import hashing
from app.api.accounts.model import Scope
from app.api.accounts.tables import api_tokens
from app.api.accounts.users import checked_name, folded
from app.db import Database
from app.errors import BadInput, Conflict, NotFound

PREFIX = "sortroom_"
_NOTE_USE_EVERY = timedelta(minutes=1)


class Token(BaseModel, from_attributes=True):
    id: UUID
    name: str
    scopes: list[Scope]
    created_at: datetime
    used_at: datetime | None
    revoked_at: datetime | None


class IssuedToken(Token):
    secret: str = Field(repr=False, description="Shown this once.")


def issue(tx: sa.Connection, name: str, scopes: Collection[Scope]) -> IssuedToken:
    if not scopes:
        raise BadInput("A token without a scope can do nothing. Choose at least one.")
    secret = PREFIX + hashing.new_secret()
    new = insert(api_tokens).values(
        name=checked_name(name),
        digest=hashing.digest(secret),
        scopes=[scope for scope in Scope if scope in scopes],
    )
    if not (row := tx.execute(new.on_conflict_do_nothing().returning(api_tokens)).mappings().first()):
        raise Conflict("This name is taken. Choose another.")
    return IssuedToken.model_validate({**row, "secret": secret})


def every(tx: sa.Connection) -> list[Token]:
    order = api_tokens.c.revoked_at.desc().nulls_first(), api_tokens.c.name
    return [Token.model_validate(row) for row in tx.execute(api_tokens.select().order_by(*order))]


def named(tx: sa.Connection, name: str) -> Token:
    if not (row := tx.execute(api_tokens.select().where(api_tokens.c.name == folded(name))).first()):
        raise NotFound("No token has this name. `sortroom tokens list` shows them.")
    return Token.model_validate(row)


def revoke(tx: sa.Connection, token_id: UUID) -> Token:
    when = sa.func.coalesce(api_tokens.c.revoked_at, sa.func.now())
    update = api_tokens.update().where(api_tokens.c.id == token_id).values(revoked_at=when)
    if not (row := tx.execute(update.returning(api_tokens)).first()):
        raise NotFound("No token has this id. Take one from the list.")
    return Token.model_validate(row)


def use(db: Database, secret: str) -> Token | None:
    this = api_tokens.c.digest == hashing.digest(secret)
    query = sa.select(api_tokens, sa.func.now().label("now")).where(this, api_tokens.c.revoked_at.is_(None))
    with db.statements() as connection:
        if not (row := connection.execute(query).first()):
            return None
        if row.used_at is None or row.now - row.used_at > _NOTE_USE_EVERY:
            connection.execute(api_tokens.update().where(this).values(used_at=row.now))
    return Token.model_validate(row)
