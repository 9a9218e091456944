"""An article's summary, and that summary's embedding, stay until their replacements are ready."""

from alembic import op

revision = "0025"
down_revision = "0024"


def upgrade() -> None:
    op.execute("""
        ALTER TABLE articles ADD is_outdated boolean NOT NULL DEFAULT false;
        ALTER TABLE article_passages ADD is_embedding_outdated boolean NOT NULL DEFAULT false;
    """)
