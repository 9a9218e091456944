"""How far each mailbox has been read."""

import sqlalchemy as sa

from app.db import metadata

mailbox_bookmarks = sa.Table(
    "mailbox_bookmarks",
    metadata,
    sa.Column("mailbox", sa.Text, primary_key=True),  # user, host and folder
    sa.Column("uid_validity", sa.BigInteger, nullable=False),
    sa.Column("since", sa.Date, nullable=False),
    sa.Column("last_old_uid", sa.BigInteger, nullable=False),  # up to here, only mail from `since` on counts
    sa.Column("last_taken_uid", sa.BigInteger, nullable=False),
)
