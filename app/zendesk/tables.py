"""What the workers remember about Zendesk between them."""

import sqlalchemy as sa

from app.db import metadata

sweeps = sa.Table(
    "zendesk_sweeps",
    metadata,
    sa.Column("export", sa.Text, primary_key=True),  # with the account's address, so another starts afresh
    sa.Column("start_time", sa.BigInteger, nullable=False),  # Unix seconds, as Zendesk counts
)
