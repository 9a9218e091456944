"""A client is the inquiries that share a reference, and has no row of their own, unless the file is held."""

import sqlalchemy as sa

from app.db import Timestamp, metadata

holds = sa.Table(
    "client_holds",
    metadata,
    sa.Column("client", sa.Text, primary_key=True),
    sa.Column("why", sa.Text, nullable=False),
    sa.Column("held_by", sa.Text, nullable=False),
    sa.Column("held_at", Timestamp, nullable=False, server_default=sa.func.now()),
)
