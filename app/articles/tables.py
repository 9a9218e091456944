"""Publishers and what they use, articles with what was made of them, and what the crawler remembers."""

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import TSVECTOR

from app.db import Timestamp, metadata

SUMMARY = 0  # its position among an article's passages

publishers = sa.Table(
    "publishers",
    metadata,
    sa.Column("domain", sa.Text, primary_key=True),
    sa.Column("number", sa.Integer, sa.Identity(), nullable=False),  # in the order of first sight
    sa.Column("threshold", sa.Integer, nullable=False, server_default="1"),
    sa.Column("monthly_articles", sa.Integer),
    sa.Column("monthly_tokens", sa.BigInteger),
)

charges = sa.Table(
    "publisher_charges",
    metadata,
    sa.Column("job_id", sa.Uuid, primary_key=True),  # no foreign key: a charge outlives its job
    sa.Column("domain", sa.ForeignKey(publishers.c.domain), nullable=False),
    sa.Column("at", Timestamp, nullable=False, server_default=sa.func.now()),
    sa.Column("articles", sa.Integer, nullable=False),
    sa.Column("questions", sa.Integer, nullable=False, server_default="0"),
    sa.Column("tokens", sa.BigInteger, nullable=False, server_default="0"),
    sa.Index("publisher_charges_by_month", "domain", "at"),
)

articles = sa.Table(
    "articles",
    metadata,
    sa.Column("id", sa.BigInteger, sa.Identity(), primary_key=True),
    sa.Column("url", sa.Text, nullable=False, unique=True),
    sa.Column("domain", sa.ForeignKey(publishers.c.domain), nullable=False, index=True),
    sa.Column("requests", sa.BigInteger, nullable=False),
    sa.Column("worked_by", sa.Uuid),  # the one job that may crawl and pay, for as long as it is open
    sa.Column("crawled_at", Timestamp),
    sa.Column("title", sa.Text),
    sa.Column("text", sa.Text),
    # These two are of the present text, and start afresh when that changes.
    sa.Column("is_charged", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Column("too_long_at", sa.Integer),  # a number of characters that the model would not take
    sa.Column("method", sa.Text),  # none until the summary is saved
    sa.Column("model", sa.Text),
    sa.Column("note", sa.Text),
    # The summary is of an earlier text.
    sa.Column("is_outdated", sa.Boolean, nullable=False, server_default=sa.false()),
)

passages = sa.Table(
    "article_passages",
    metadata,
    sa.Column("article_id", sa.ForeignKey(articles.c.id, ondelete="CASCADE"), primary_key=True),
    sa.Column("position", sa.SmallInteger, primary_key=True),
    sa.Column("heading", sa.Text, nullable=False),  # the title, or a question
    sa.Column("body", sa.Text, nullable=False),  # the summary, or its answer
    sa.Column("words", TSVECTOR, nullable=False),
    # Of length 1. A plain array, so that one schema serves with pgvector and without.
    sa.Column("embedding", sa.ARRAY(sa.REAL)),
    sa.Column("embedding_model", sa.Text),
    # The embedding is of the summary that this one replaced.
    sa.Column("is_embedding_outdated", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Index("article_passages_by_word", "words", postgresql_using="gin"),
)

hosts = sa.Table(
    "crawl_hosts",
    metadata,
    sa.Column("host", sa.Text, primary_key=True),
    sa.Column("free_at", Timestamp, nullable=False, server_default=sa.func.now()),
)

robots = sa.Table(
    "crawl_robots",
    metadata,
    sa.Column("url", sa.Text, primary_key=True),
    sa.Column("rules", sa.LargeBinary, nullable=False),
    sa.Column("fetched_at", Timestamp, nullable=False),
)
