"""Secrets are stored as hashes. The exception is a second factor's key, from which codes are computed."""

from datetime import datetime

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import JSONB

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
    sa.Column("gave_code", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Column("offered_key", sa.Text),  # of a second factor that is being set up
)

second_factors = sa.Table(
    "second_factors",
    metadata,
    sa.Column("user_id", sa.ForeignKey(users.c.id, ondelete="CASCADE"), primary_key=True),
    sa.Column("key", sa.Text, nullable=False),
    sa.Column("last_step", sa.BigInteger, nullable=False),  # its code and all earlier ones are spent
    sa.Column("recovery_digests", sa.ARRAY(sa.LargeBinary), nullable=False, server_default="{}"),
    sa.Column("wrong_codes", sa.Integer, nullable=False, server_default="0"),  # since the last right one
    sa.Column("refuses_until", Timestamp),
)

known_places = sa.Table(
    "known_places",
    metadata,
    sa.Column("user_id", sa.ForeignKey(users.c.id, ondelete="CASCADE"), nullable=False),
    sa.Column("digest", sa.LargeBinary, primary_key=True),  # of the name with a browser or an address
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
    sa.Column("digest", sa.LargeBinary, primary_key=True),  # of what is counted
    sa.Column("attempts", sa.Integer, nullable=False),
    _now("since"),
    sa.Column("name_digest", sa.LargeBinary),  # none: it counts over all names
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
    sa.Column("changes", JSONB, nullable=False, server_default="[]"),
    sa.Index("audit_entries_by_lower_object", sa.text("lower(object_id)"), "id"),
    sa.Index("audit_entries_by_lower_who", sa.text("lower(who)"), "id"),
    sa.Index("audit_entries_by_object", "object_id", "id"),
    sa.Index("audit_entries_by_who", "who", "id"),
)
