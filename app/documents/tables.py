"""A document's leaves are one long text. Parts and quotes are spans of it, from `start` up to `stop`."""

from enum import StrEnum

import sqlalchemy as sa

from app.db import Timestamp, metadata
from app.jobs.store.tables import job_id_column


class State(StrEnum):
    PLANNED = "planned"
    STARTED = "started"  # it has a job
    ANSWERED = "answered"
    UNANSWERED = "unanswered"


leaves = sa.Table(
    "document_leaves",
    metadata,
    job_id_column(primary_key=True),
    sa.Column("start", sa.Integer, primary_key=True),
    sa.Column("stop", sa.Integer, nullable=False),
    sa.Column("file", sa.Text, nullable=False),
    sa.Column("page", sa.Integer),
    sa.Column("heading", sa.Text, nullable=False),
    sa.Column("unread", sa.Text),
    sa.Column("text", sa.Text, nullable=False),
)

parts = sa.Table(
    "document_parts",
    metadata,
    job_id_column(primary_key=True),
    sa.Column("start", sa.Integer, primary_key=True),
    sa.Column("stop", sa.Integer, primary_key=True),
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("splits", sa.SmallInteger, nullable=False, server_default="0"),
    sa.Column("seconds", sa.Double, nullable=False),  # of the budget that it is expected to take
    sa.Column("fault", sa.Text),
    sa.Column("ended_at", Timestamp),
)

records = sa.Table(
    "document_records",
    metadata,
    job_id_column(primary_key=True),
    sa.Column("id", sa.BigInteger, sa.Identity(), primary_key=True),
    sa.Column("part_start", sa.Integer, nullable=False),
    sa.Column("part_stop", sa.Integer, nullable=False),
    sa.Column("start", sa.Integer, nullable=False),
    sa.Column("stop", sa.Integer, nullable=False),  # equal to `start` where the quote was not found
    sa.Column("file", sa.Text),
    sa.Column("page", sa.Integer),
    sa.Column("quote", sa.Text, nullable=False),
    sa.Column("data", sa.JSON, nullable=False),  # not JSONB, which forgets the order of the fields
    sa.Column("problems", sa.ARRAY(sa.Text), nullable=False),
    sa.Column("duplicate_of", sa.BigInteger),
    sa.Index("document_records_in_order", "job_id", "start", "id"),
)
