"""How far Zendesk's exports are swept, and which holds were reported."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "zendesk_sweeps",
        sa.Column("export", sa.Text(), nullable=False),
        sa.Column("start_time", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("export", name=op.f("zendesk_sweeps_pkey")),
    )
    op.create_table(
        "zendesk_holds",
        sa.Column("cause", sa.Text(), nullable=False),
        sa.Column("seen_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.PrimaryKeyConstraint("cause", name=op.f("zendesk_holds_pkey")),
    )
