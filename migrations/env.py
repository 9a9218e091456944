"""Runs the migrations, one process at a time. Each commits by itself, and so keeps its locks only briefly."""

import sqlalchemy as sa
from alembic import context

from app import settings
from app.db import Database
from app.schema import NewerSchema, metadata

url = context.config.attributes.get("url")  # unset under the `alembic` command
db = Database(url or settings.load().require_database(), connections=1, is_patient=True)
try:
    with db.connection() as connection:
        # Web and worker deploy at the same time, and both migrate first. The lock ends with the session.
        connection.execute(sa.text("SELECT pg_advisory_lock(hashtext('sortroom.migrate'))"))
        connection.commit()
        context.configure(
            connection=connection,
            target_metadata=metadata,
            compare_server_default=True,
            transaction_per_migration=True,
        )
        revision = context.get_context().get_current_revision()
        if url and revision and revision not in {one.revision for one in context.script.walk_revisions()}:
            raise NewerSchema(revision)
        context.run_migrations()
        connection.commit()
finally:
    db.close()
