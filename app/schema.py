"""Every table, gathered for Alembic."""

import app.jobs.tables
import app.ledger.tables  # noqa: F401
from app.db import metadata

__all__ = ["metadata"]
