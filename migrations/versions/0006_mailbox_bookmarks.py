"""How far each mailbox has been read."""

from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.execute("""
        CREATE TABLE mailbox_bookmarks (
            mailbox text PRIMARY KEY,
            uid_validity bigint NOT NULL,
            since date NOT NULL,
            last_old_uid bigint NOT NULL,
            last_taken_uid bigint NOT NULL
        )
    """)
