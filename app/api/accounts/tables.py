"""No table here holds a secret as it was given out: only its hash."""

from datetime import datetime

import sqlalchemy as sa

from app.db import Timestamp, metadata


def _now(name: str) -> sa.Column[datetime]:
    return sa.Column(name, Timestamp, nullable=False, server_default=sa.func.now())


users = sa.Table(
    "users",
    metadata,
    sa.Column("id", sa.Uuid, primary_key=True, server_default=sa.func.gen_random_uuid()),
    sa.Column("name", sa.Text, nullable=False, unique=True),
    sa.Column("role", sa.Text, nullable=False),
    sa.Column("password_hash", sa.Text),  # none: came in by a link, and has not chosen one yet
    sa.Column("disabled", sa.Boolean, nullable=False, server_default=sa.false()),
    _now("created_at"),
    sa.Column("signed_in_at", Timestamp),
)

sessions = sa.Table(
    "sessions",
    metadata,
    sa.Column("digest", sa.LargeBinary, primary_key=True),
    sa.Column("user_id", sa.ForeignKey(users.c.id, ondelete="CASCADE"), nullable=False),
    _now("created_at"),
    _now("seen_at"),
)

sign_in_links = sa.Table(
    "sign_in_links",
    metadata,
    sa.Column("digest", sa.LargeBinary, primary_key=True),
    _now("created_at"),
)

sign_in_attempts = sa.Table(
    "sign_in_attempts",
    metadata,
    sa.Column("digest", sa.LargeBinary, primary_key=True),  # of a name or an address
    sa.Column("attempts", sa.Integer, nullable=False),
    _now("since"),
)

api_tokens = sa.Table(
    "api_tokens",
    metadata,
    sa.Column("id", sa.Uuid, primary_key=True, server_default=sa.func.gen_random_uuid()),
    sa.Column("name", sa.Text, nullable=False, unique=True),
    sa.Column("digest", sa.LargeBinary, nullable=False, unique=True),
    sa.Column("scopes", sa.ARRAY(sa.Text), nullable=False),
    _now("created_at"),
    sa.Column("used_at", Timestamp),
    sa.Column("revoked_at", Timestamp),
)

audit_entries = sa.Table(
    "audit_entries",
    metadata,
    sa.Column("id", sa.BigInteger, sa.Identity(), primary_key=True),
    _now("at"),
    sa.Column("who", sa.Text, nullable=False),
    sa.Column("action", sa.Text, nullable=False),
    sa.Column("object_id", sa.Text),
    sa.Column("status", sa.SmallInteger),
    sa.Index("audit_entries_by_object", "object_id", "id"),
    sa.Index("audit_entries_by_who", "who", "id"),
)
