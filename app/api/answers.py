"""What became of each request that carried an Idempotency-Key, for a day. `idempotency` has the HTTP."""

from dataclasses import dataclass
from datetime import timedelta

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from app.db import Database, Timestamp, metadata

KEPT_FOR = timedelta(hours=24)

keys = sa.Table(
    "idempotency_keys",
    metadata,
    sa.Column("digest", sa.LargeBinary, primary_key=True),  # of the caller and the key
    sa.Column("request", sa.LargeBinary, nullable=False),  # a hash, keyed with the key
    sa.Column("created_at", Timestamp, nullable=False, server_default=sa.func.now(), index=True),
    sa.Column("may_keep", sa.Boolean, nullable=False),  # the answer
    sa.Column("has_failed", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Column("status", sa.SmallInteger),  # none: it runs, has failed, or its process has died
    sa.Column("answer", sa.LargeBinary),
)

_IS_EXPIRED = keys.c.created_at < sa.func.now() - KEPT_FOR


@dataclass(frozen=True)
class Earlier:
    request: bytes
    age: timedelta
    has_failed: bool
    status: int | None
    answer: bytes | None


def claim(db: Database, digest: bytes, request: bytes, *, may_keep: bool) -> Earlier | None:
    """None if the key is now this request's. That is committed before the request does anything."""
    new = insert(keys).values(digest=digest, request=request, may_keep=may_keep)
    afresh = {column.name: column for column in new.excluded}
    take = new.on_conflict_do_update(index_elements=[keys.c.digest], set_=afresh, where=_IS_EXPIRED)
    age = (sa.func.now() - keys.c.created_at).label("age")
    look = sa.select(age, *keys.c["request", "has_failed", "status", "answer"]).where(keys.c.digest == digest)
    with db.transaction() as tx:
        if tx.scalar(take.returning(keys.c.digest)):
            return None
        return Earlier(**tx.execute(look).mappings().one())  # The conflict has locked the row.


def conclude(db: Database, digest: bytes, status: int, answer: bytes | None) -> None:
    """A refusal has changed nothing, and so frees the key. After a fault nobody knows what has changed."""
    own = keys.c.digest == digest
    with db.statements() as connection:
        if status >= 500:
            connection.execute(keys.update().where(own).values(has_failed=True))
        elif status >= 400:
            connection.execute(keys.delete().where(own))
        else:
            kept = sa.case((keys.c.may_keep, sa.literal(answer, sa.LargeBinary)))
            connection.execute(keys.update().where(own).values(status=status, answer=kept))


def forget(tx: sa.Connection) -> None:
    """End each erasure with this. Any answer may name anyone, so all go; the keys still stop a repeat.

    A request that is under way will keep no answer. The lock makes a later one wait for the erasure.
    """
    tx.execute(sa.text("LOCK TABLE idempotency_keys IN EXCLUSIVE MODE"))
    tx.execute(keys.update().where(keys.c.may_keep).values(may_keep=False, answer=None))


def expire(db: Database) -> None:
    with db.statements() as connection:
        connection.execute(keys.delete().where(_IS_EXPIRED))
