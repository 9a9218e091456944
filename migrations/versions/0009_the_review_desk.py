"""The review desk."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.create_table(
        "learned_facts",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("review_id", sa.Uuid(), nullable=False),
        sa.Column("inquiry_id", sa.Text(), nullable=False),
        sa.Column("sender", sa.Text(), nullable=False),
        sa.Column("reference", sa.Text()),
        sa.Column("written", sa.Text()),
        sa.Column("taught_by", sa.Text(), nullable=False),
        sa.Column("taught_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.ForeignKeyConstraint(
            ["inquiry_id"], ["inquiries.id"], name=op.f("learned_facts_inquiry_id_fkey"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["review_id"], ["reviews.id"], name=op.f("learned_facts_review_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("learned_facts_pkey")),
    )
    op.create_index(op.f("learned_facts_inquiry_id_idx"), "learned_facts", ["inquiry_id"])
    op.create_index(op.f("learned_facts_review_id_idx"), "learned_facts", ["review_id"])
    op.create_index("learned_facts_sender_idx", "learned_facts", ["sender", "reference"])
    op.add_column("reviews", sa.Column("postponed_until", sa.DateTime(timezone=True)))
    op.add_column("reviews", sa.Column("passed_trial", sa.Boolean()))
    op.create_index(
        "reviews_of_the_trial",
        "reviews",
        ["passed_trial"],
        postgresql_where=sa.text("passed_trial IS NOT NULL"),
    )
