"""Runs the migrations in one transaction, one process at a time."""

import sqlalchemy as sa
from alembic import context

from app import settings
from app.db import Database
from app.schema import NewerSchema, metadata

url = context.config.attributes.get("url")  # unset under the `alembic` command
db = Database(url or settings.load().require_database(), connections=1, is_patient=True)
try:
    with db.transaction() as tx:
        # Web and worker deploy at the same time, and both migrate first.
        tx.execute(sa.text("SELECT pg_advisory_xact_lock(hashtext('sortroom.migrate'))"))
        context.configure(connection=tx, target_metadata=metadata, compare_server_default=True)
        revision = context.get_context().get_current_revision()
        if url and revision and revision not in {one.revision for one in context.script.walk_revisions()}:
            raise NewerSchema(revision)
        context.run_migrations()
finally:
    db.close()
