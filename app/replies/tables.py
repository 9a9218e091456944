"""A row for each reply that has been read: what the search and the overview need, and no more."""

from enum import StrEnum

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import TSVECTOR

from app.db import Timestamp, metadata
from app.jobs.store.tables import job_id_column, jobs


class Outcome(StrEnum):
    BOOKED = "booked"  # by Sortroom itself
    DECIDED = "decided"  # by a person
    WAITING = "waiting"
    IGNORED = "ignored"


# A job's id begins with its time, and so its first digits name a period of about three days.
PERIOD_DIGITS = 5
# They are in the index of the words, so that a search reads no row that its filters would drop.
TAGS = f'ARRAY[outcome, kind, "left"(job_id::text, {PERIOD_DIGITS})]'

# The trigger `replies_follow_reviews` keeps `outcome` and `kind` in step with a person's decision,
# and `app.reviews.indexing` with a correction in the file.
replies = sa.Table(
    "replies",
    metadata,
    job_id_column(primary_key=True),
    sa.Column("received_at", Timestamp, nullable=False),
    sa.Column("outcome", sa.Text, nullable=False),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("sender", sa.Text, nullable=False),
    sa.Column("subject", sa.Text, nullable=False),
    sa.Column("excerpt", sa.Text, nullable=False),
    sa.Column("words", TSVECTOR, nullable=False),
    sa.Index("replies_by_outcome", "outcome", "job_id"),
    sa.Index("replies_by_sender", "sender", "job_id"),
    sa.Index("replies_by_kind", "kind", "outcome", "job_id"),
    sa.Index("replies_by_word", "words", sa.text(f"({TAGS})"), postgresql_using="gin"),
)

AUTOMATIC = "automatic"

# Triggers on `replies` and `bookings` keep it. Each connection has its own rows, so none waits.
daily_counts = sa.Table(
    "daily_counts",
    metadata,
    sa.Column("day", sa.Date, primary_key=True),  # of arrival, in UTC
    sa.Column("what", sa.Text, primary_key=True),  # replies of an outcome, or bookings that are `AUTOMATIC`
    sa.Column("writer", sa.Integer, primary_key=True),
    sa.Column("count", sa.BigInteger, nullable=False),
)

# For a client's export and erasure.
jobs.append_constraint(
    sa.Index(
        "jobs_by_inquiry",
        sa.text("inquiries_in(result)"),
        postgresql_using="gin",
        postgresql_where=sa.text("kind = 'reply' AND result IS NOT NULL"),
    )
)

# All that is left of a mail that was erased or has expired. The trigger `removed_mail_stays_out` reads it.
removed_mail = sa.Table("removed_mail", metadata, sa.Column("fingerprint", sa.LargeBinary, primary_key=True))

# One row, made at random by the migration, for the database's function `fingerprint`.
fingerprint_keys = sa.Table(
    "fingerprint_keys",
    metadata,
    sa.Column("inner_key", sa.LargeBinary, primary_key=True),
    sa.Column("outer_key", sa.LargeBinary, nullable=False),
)
