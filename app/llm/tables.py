"""The shared budget, the line for it, and the record of what was sent."""

import sqlalchemy as sa

from app.db import Timestamp, metadata
from app.jobs.store.tables import job_id_column

llm_budgets = sa.Table(
    "llm_budgets",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),  # provider and model, as each has its own limits
    # When the calls made so far will have been paid off, at the rate of the limit.
    sa.Column("tokens_free_at", Timestamp, nullable=False, server_default=sa.func.now()),
    sa.Column("requests_free_at", Timestamp, nullable=False, server_default=sa.func.now()),
    sa.Column("paused_until", Timestamp, nullable=False, server_default=sa.func.now()),
    sa.Column("refused_since", Timestamp),  # the first 429 since the last answer
    sa.Column("hold", sa.Text),  # the cause that the administrator has been told of
    sa.Column("day", sa.Date),
    sa.Column("tokens_today", sa.BigInteger, nullable=False, server_default="0"),
)

llm_line = sa.Table(
    "llm_line",
    metadata,
    job_id_column(primary_key=True),
    sa.Column("budget", sa.Text, primary_key=True),
    sa.Column("rank", sa.SmallInteger, nullable=False),
    sa.Column("since", Timestamp, nullable=False),
    sa.Column("tokens", sa.Integer, nullable=False),
    sa.Index("llm_line_order", "budget", "rank", "since"),
)

llm_calls = sa.Table(
    "llm_calls",
    metadata,
    sa.Column("id", sa.BigInteger, sa.Identity(), primary_key=True),
    job_id_column(),
    sa.Column("purpose", sa.Text, nullable=False),
    sa.Column("provider", sa.Text, nullable=False),
    sa.Column("host", sa.Text, nullable=False),
    sa.Column("model", sa.Text, nullable=False),
    sa.Column("images", sa.SmallInteger, nullable=False),
    sa.Column("sent_at", Timestamp, nullable=False, server_default=sa.func.now(), index=True),
    sa.Column("outcome", sa.Text),  # none: the worker was stopped before the answer came
    sa.Column("input_tokens", sa.Integer, nullable=False, server_default="0"),
    sa.Column("output_tokens", sa.Integer, nullable=False, server_default="0"),
    sa.Index("llm_calls_job_id_idx", "job_id"),
)
