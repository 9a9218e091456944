"""What waits to be told by mail, and the indexes that find a delivery's job."""

import sqlalchemy as sa

from app.db import Timestamp, metadata
from app.jobs.store.tables import jobs

notices = sa.Table(
    "notices",
    metadata,
    sa.Column("id", sa.BigInteger, sa.Identity(), primary_key=True),
    sa.Column("topic", sa.Text, nullable=False),
    sa.Column("heading", sa.Text, nullable=False),  # notices with the same one are listed together
    sa.Column("line", sa.Text, nullable=False),
    sa.Column("mail_id", sa.Uuid, index=True),  # the delivery that has taken it, so that it is told once
    sa.Column("taken_at", Timestamp),
    sa.Column("job_id", sa.Uuid, index=True),  # the job that it tells of, for erasure
    sa.Index("notices_topic_idx", "topic", "taken_at"),
)

# For a client's export and erasure.
for _name, _field in (("deliveries_by_inquiry", "inquiry_id"), ("deliveries_by_job", "job_id")):
    jobs.append_constraint(
        sa.Index(_name, sa.text(f"(payload ->> '{_field}')"), postgresql_where=sa.text("kind = 'delivery'"))
    )
