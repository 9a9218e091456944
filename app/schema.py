"""Every table, gathered for Alembic."""

import app.api.accounts.tables
import app.articles.tables
import app.clients.tables
import app.deliveries.tables
import app.documents.tables
import app.intake.tables
import app.jobs.tables
import app.ledger.tables
import app.llm.tables
import app.replies.tables
import app.zendesk.tables  # noqa: F401
from app.db import metadata

__all__ = ["metadata"]
