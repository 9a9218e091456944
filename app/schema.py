"""Every table, gathered for Alembic."""

from app.db import metadata

__all__ = ["metadata"]
