"""The engine's tables. The job's row is the truth; a message only wakes a worker."""

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import JSONB

from app.db import Timestamp, metadata

jobs = sa.Table(
    "jobs",
    metadata,
    sa.Column("id", sa.Uuid, primary_key=True),  # version 7, so ids sort by age
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("key", sa.Text),  # the same work sent twice has the same key
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("note", sa.Text),  # why it has this status
    sa.Column("priority", sa.SmallInteger, nullable=False, server_default="0"),  # lower runs first
    sa.Column("payload", JSONB, nullable=False),
    sa.Column("result", JSONB(none_as_null=True)),
    sa.Column("error", sa.Text),
    sa.Column("stages", JSONB(none_as_null=True)),
    sa.Column("attempts", sa.Integer, nullable=False, server_default="0"),
    sa.Column("crashes", sa.SmallInteger, nullable=False, server_default="0"),
    sa.Column("lease", sa.Uuid),  # new with each claim; every write of the attempt must show it
    sa.Column("lease_ends_at", Timestamp),
    sa.Column("worker_id", sa.Uuid),
    sa.Column("created_at", Timestamp, nullable=False, server_default=sa.func.now()),
    sa.Column("enqueued_at", Timestamp, nullable=False, server_default=sa.func.now()),  # or retried by hand
    sa.Column("scheduled_at", Timestamp, nullable=False, server_default=sa.func.now()),
    sa.Column("started_at", Timestamp),
    sa.Column("finished_at", Timestamp),
    sa.Column("parent_id", sa.ForeignKey("jobs.id", ondelete="CASCADE")),  # the job that this is a part of
    sa.Column("progress", JSONB(none_as_null=True)),
    sa.Column("emptied_at", Timestamp),  # its input was removed, so it can never run again
    sa.Column("lane", sa.Text),  # a trigger fills it in; none only in jobs that ended before there were lanes
    sa.CheckConstraint("(status = 'processing') = (lease IS NOT NULL)", name="jobs_leased_while_processing"),
    sa.Index("jobs_once", "kind", "key", unique=True, postgresql_where=sa.text("key IS NOT NULL")),
    # Each covers one open status, so the cost of a claim or a poll does not grow with history.
    sa.Index(
        "jobs_queued",
        *("lane", "kind", "crashes", "priority", "scheduled_at"),
        postgresql_where=sa.text("status = 'queued'"),
    ),
    sa.Index("jobs_scheduled", "scheduled_at", postgresql_where=sa.text("status = 'scheduled'")),
    sa.Index("jobs_processing", "worker_id", postgresql_where=sa.text("status = 'processing'")),
    sa.Index("jobs_parts", "parent_id", postgresql_where=sa.text("parent_id IS NOT NULL")),
    sa.Index("jobs_unsuccessful", "id", postgresql_where=sa.text("status IN ('failed', 'cancelled')")),
    # For lists: without them, a rare kind or status is looked for in the whole history.
    sa.Index("jobs_by_kind", "kind", "id", postgresql_where=sa.text("parent_id IS NULL")),
    sa.Index(
        "jobs_set_aside",
        *("status", "kind", "id"),
        postgresql_where=sa.text("status IN ('skipped', 'not_creditor_reply') AND parent_id IS NULL"),
    ),
    # For a client's export and erasure.
    sa.Index("jobs_emptied", "kind", postgresql_where=sa.text("emptied_at IS NOT NULL")),
)


def job_id_column(*, primary_key: bool = False) -> sa.Column[object]:
    """A reference to a job, for a row that has no meaning once the job is gone."""
    return sa.Column(
        "job_id", sa.ForeignKey(jobs.c.id, ondelete="CASCADE"), nullable=False, primary_key=primary_key
    )


job_events = sa.Table(
    "job_events",
    metadata,
    job_id_column(primary_key=True),
    sa.Column("id", sa.BigInteger, sa.Identity(), primary_key=True),
    sa.Column("at", Timestamp, nullable=False, server_default=sa.func.clock_timestamp()),
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("note", sa.Text),
)

job_files = sa.Table(
    "job_files",
    metadata,
    job_id_column(primary_key=True),
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("position", sa.Integer, primary_key=True),
    sa.Column("chunk", sa.LargeBinary, nullable=False),
)

paused_kinds = sa.Table(
    "paused_kinds",
    metadata,
    sa.Column("kind", sa.Text, primary_key=True),
    sa.Column("paused_at", Timestamp, nullable=False, server_default=sa.func.now()),
    sa.Column("paused_by", sa.Text, nullable=False),
)

workers = sa.Table(
    "workers",
    metadata,
    sa.Column("id", sa.Uuid, primary_key=True),
    sa.Column("host", sa.Text, nullable=False),
    sa.Column("pid", sa.Integer, nullable=False),
    sa.Column("slots", sa.SmallInteger, nullable=False),
    sa.Column("running", sa.SmallInteger, nullable=False),
    sa.Column("memory_bytes", sa.BigInteger, nullable=False),
    sa.Column("shutdown", sa.Text, nullable=False),
    sa.Column("started_at", Timestamp, nullable=False),
    sa.Column("seen_at", Timestamp, nullable=False),
    sa.Column("lanes", sa.ARRAY(sa.Text)),
)

lane_outages = sa.Table(
    "lane_outages",
    metadata,
    sa.Column("lane", sa.Text, primary_key=True),
    sa.Column("cause", sa.Text, nullable=False),
    sa.Column("failures", sa.Integer, nullable=False),
    sa.Column("closed_until", Timestamp, nullable=False),
)

# Not only Zendesk's. The name stays, since an older worker uses it during a deploy.
holds = sa.Table(
    "zendesk_holds",
    metadata,
    sa.Column("cause", sa.Text, primary_key=True),
    sa.Column("seen_at", Timestamp, nullable=False, server_default=sa.func.now()),
)

counters = sa.Table(
    "counters",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("labels", JSONB, primary_key=True),
    sa.Column("value", sa.Double, nullable=False),
)
