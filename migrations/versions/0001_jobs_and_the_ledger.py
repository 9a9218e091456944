"""Jobs and the ledger."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "counters",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("labels", postgresql.JSONB(), nullable=False),
        sa.Column("value", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("name", "labels", name="counters_pkey"),
    )
    op.create_table(
        "inquiries",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("client_name", sa.Text(), nullable=False),
        sa.Column("client_reference", sa.Text(), nullable=False),
        sa.Column("creditor_name", sa.Text(), nullable=False),
        sa.Column("creditor_email", sa.Text(), nullable=False),
        sa.Column("creditor_reference", sa.Text(), nullable=False),
        sa.Column("amount", sa.Numeric(precision=14, scale=2)),
        sa.Column("currency", sa.Text(), nullable=False),
        sa.Column("letter", sa.Text(), nullable=False),
        sa.Column("sent_at", sa.Date()),
        sa.Column("message_id", sa.Text(), nullable=False),
        sa.Column("imported_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.PrimaryKeyConstraint("id", name="inquiries_pkey"),
    )
    op.create_index("inquiries_client_reference_idx", "inquiries", ["client_reference"])
    op.create_table(
        "jobs",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("key", sa.Text()),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("note", sa.Text()),
        sa.Column("priority", sa.SmallInteger(), server_default="0", nullable=False),
        sa.Column("payload", postgresql.JSONB(), nullable=False),
        sa.Column("result", postgresql.JSONB(none_as_null=True)),
        sa.Column("error", sa.Text()),
        sa.Column("stages", postgresql.JSONB(none_as_null=True)),
        sa.Column("attempts", sa.Integer(), server_default="0", nullable=False),
        sa.Column("crashes", sa.SmallInteger(), server_default="0", nullable=False),
        sa.Column("lease", sa.Uuid()),
        sa.Column("lease_ends_at", sa.DateTime(timezone=True)),
        sa.Column("worker_id", sa.Uuid()),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.Column("enqueued_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.Column(
            "scheduled_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False
        ),
        sa.Column("started_at", sa.DateTime(timezone=True)),
        sa.Column("finished_at", sa.DateTime(timezone=True)),
        sa.CheckConstraint(
            "(status = 'processing') = (lease IS NOT NULL)", name="jobs_leased_while_processing"
        ),
        sa.PrimaryKeyConstraint("id", name="jobs_pkey"),
    )
    op.create_index(
        "jobs_once", "jobs", ["kind", "key"], unique=True, postgresql_where=sa.text("key IS NOT NULL")
    )
    op.create_index(
        "jobs_processing",
        "jobs",
        ["worker_id"],
        postgresql_where=sa.text("status = 'processing'"),
    )
    op.create_index(
        "jobs_queued",
        "jobs",
        ["kind", "crashes", "priority", "scheduled_at"],
        postgresql_where=sa.text("status = 'queued'"),
    )
    op.create_index(
        "jobs_scheduled",
        "jobs",
        ["scheduled_at"],
        postgresql_where=sa.text("status = 'scheduled'"),
    )
    op.create_index(
        "jobs_unsuccessful",
        "jobs",
        ["id"],
        postgresql_where=sa.text("status IN ('failed', 'cancelled')"),
    )
    op.create_table(
        "paused_kinds",
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("paused_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.Column("paused_by", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("kind", name="paused_kinds_pkey"),
    )
    op.create_table(
        "workers",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("host", sa.Text(), nullable=False),
        sa.Column("pid", sa.Integer(), nullable=False),
        sa.Column("slots", sa.SmallInteger(), nullable=False),
        sa.Column("running", sa.SmallInteger(), nullable=False),
        sa.Column("memory_bytes", sa.BigInteger(), nullable=False),
        sa.Column("shutdown", sa.Text(), nullable=False),
        sa.Column("started_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("seen_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name="workers_pkey"),
    )
    op.create_table(
        "bookings",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("inquiry_id", sa.Text(), nullable=False),
        sa.Column("job_id", sa.Uuid()),
        sa.Column("kind", sa.Text()),
        sa.Column("total", sa.Numeric(precision=14, scale=2)),
        sa.Column("currency", sa.Text()),
        sa.Column("principal", sa.Numeric(precision=14, scale=2)),
        sa.Column("interest", sa.Numeric(precision=14, scale=2)),
        sa.Column("costs", sa.Numeric(precision=14, scale=2)),
        sa.Column("payments", sa.Numeric(precision=14, scale=2)),
        sa.Column("iban", sa.Text()),
        sa.Column("as_of", sa.Date(), nullable=False),
        sa.Column("evidence", postgresql.JSONB(), nullable=False),
        sa.Column("message_id", sa.Text(), nullable=False),
        sa.Column("received_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("replaces", sa.BigInteger()),
        sa.Column("booked_by", sa.Text()),
        sa.Column("why", sa.Text()),
        sa.Column("booked_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.CheckConstraint("(total IS NULL) = (currency IS NULL)", name="bookings_total_has_currency"),
        sa.ForeignKeyConstraint(["inquiry_id"], ["inquiries.id"], name="bookings_inquiry_id_fkey"),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name="bookings_job_id_fkey"),
        sa.ForeignKeyConstraint(["replaces"], ["bookings.id"], name="bookings_replaces_fkey"),
        sa.PrimaryKeyConstraint("id", name="bookings_pkey"),
        sa.UniqueConstraint("replaces", name="bookings_replaces_key"),
    )
    op.create_index("bookings_inquiry_id_idx", "bookings", ["inquiry_id"])
    op.create_index("bookings_job_id_idx", "bookings", ["job_id"])
    op.create_index(
        "bookings_once",
        "bookings",
        ["job_id", "inquiry_id"],
        unique=True,
        postgresql_where=sa.text("booked_by IS NULL"),
    )
    op.create_table(
        "inquiry_keys",
        sa.Column("key", sa.Text(collation="C"), nullable=False),
        sa.Column("inquiry_id", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["inquiry_id"], ["inquiries.id"], name="inquiry_keys_inquiry_id_fkey", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("key", "inquiry_id", name="inquiry_keys_pkey"),
    )
    op.create_index("inquiry_keys_inquiry_id_idx", "inquiry_keys", ["inquiry_id"])
    op.create_table(
        "job_events",
        sa.Column("job_id", sa.Uuid(), nullable=False),
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column(
            "at", sa.DateTime(timezone=True), server_default=sa.text("clock_timestamp()"), nullable=False
        ),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("note", sa.Text()),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name="job_events_job_id_fkey", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("job_id", "id", name="job_events_pkey"),
    )
    op.create_table(
        "job_files",
        sa.Column("job_id", sa.Uuid(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("chunk", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name="job_files_job_id_fkey", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("job_id", "name", "position", name="job_files_pkey"),
    )
    op.create_table(
        "reviews",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("job_id", sa.Uuid(), nullable=False),
        sa.Column("reading", postgresql.JSONB(), nullable=False),
        sa.Column("message_id", sa.Text(), nullable=False),
        sa.Column("dated", sa.Date(), nullable=False),
        sa.Column("received_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.Column("resolution", postgresql.JSONB(none_as_null=True)),
        sa.Column("resolved_by", sa.Text()),
        sa.Column("resolved_at", sa.DateTime(timezone=True)),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name="reviews_job_id_fkey", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="reviews_pkey"),
        sa.UniqueConstraint("job_id", name="reviews_job_id_key"),
    )
    op.create_index("reviews_open", "reviews", ["id"], postgresql_where=sa.text("resolved_at IS NULL"))
