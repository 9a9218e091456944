"""Every table, gathered for Alembic."""

import app.api.accounts.tables
import app.api.answers
import app.articles.tables
import app.deliveries.tables
import app.documents.tables
import app.intake.tables
import app.jobs.store.tables
import app.ledger.tables
import app.llm.tables
import app.replies.tables
import app.zendesk.tables  # noqa: F401
from app.db import metadata
from app.errors import Conflict

__all__ = ["NewerSchema", "metadata"]


class NewerSchema(Conflict):
    """A later version has migrated the database."""

    def __init__(self, revision: str) -> None:
        super().__init__(f"The database's schema (revision {revision}) is newer than this Sortroom.")
        self.revision = revision
