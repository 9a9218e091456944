"""The answers to requests that carried an Idempotency-Key."""

from alembic import op

revision = "0024"
down_revision = "0023"


def upgrade() -> None:
    op.execute("""
        CREATE TABLE idempotency_keys (
            digest bytea PRIMARY KEY,
            request bytea NOT NULL,
            created_at timestamptz NOT NULL DEFAULT now(),
            may_keep boolean NOT NULL,
            has_failed boolean NOT NULL DEFAULT false,
            status smallint,
            answer bytea
        );
        CREATE INDEX idempotency_keys_created_at_idx ON idempotency_keys (created_at);
    """)
