"""What the readers need from the database: a mail's candidates, and what is known of its sender."""

import json
from dataclasses import dataclass
from uuid import UUID

import sqlalchemy as sa

from app.db import Database
from app.db.pipelines import Statement, pipelined
from app.formats.model import Mail
from app.jobs.store.tables import job_files
from app.ledger import inquiries, tables
from app.reading.layouts.layout import Layout, Outline
from app.reading.matching.keys import mail_keys, organisation
from app.reading.model import Inquiry
from app.replies.tables import replies
from app.reviews import layouts, learning

MOST_EARLIER = 6

_LATEST = (
    sa.select(replies.c.job_id)
    .where(replies.c.sender == sa.bindparam("sender"))
    .order_by(replies.c.job_id.desc())
    .limit(MOST_EARLIER)
)
_BOOKED_OUTLINES = Statement(
    sa.select(job_files.c.chunk).where(
        job_files.c.job_id == sa.any_(sa.func.array(_LATEST.scalar_subquery())),
        job_files.c.job_id != sa.bindparam("job_id"),
        job_files.c.name == layouts.OUTLINE,
        sa.exists().where(tables.bookings.c.job_id == job_files.c.job_id),
    )
)


def _knows(table: sa.Table) -> sa.Exists:
    return sa.exists().where(table.c.sender == sa.bindparam("sender"))


# Of most senders nothing has been learned, and they cost no further statement.
_LEARNED = Statement(
    sa.select(
        _knows(tables.learned_facts).label("facts"),
        (_knows(tables.layouts) | _knows(tables.layout_examples)).label("layouts"),
    )
)


@dataclass(frozen=True)
class Known:
    keys: set[str]
    filed: list[Inquiry]  # under those keys
    candidates: list[Inquiry]  # the same and more, with what decisions have taught
    layouts: list[Layout]
    earlier: list[Outline]  # of the sender's latest replies, those that were booked


def for_mail(db: Database, job_id: UUID, mail: Mail) -> Known:
    keys, sender = set(mail_keys(mail)), mail.sender
    with db.statements() as connection:
        with pipelined(connection):
            found = inquiries.filed_under(connection, keys)
            learned = _LEARNED.send(connection, sender=organisation(sender))
            outlines = _BOOKED_OUTLINES.send(connection, sender=sender, job_id=job_id)
        filed, has_learned = list(found), next(learned)
        return Known(
            keys,
            filed,
            learning.recall(connection, sender, keys, filed) if has_learned["facts"] else filed,
            layouts.recall(connection, sender) if has_learned["layouts"] else [],
            [json.loads(row["chunk"]) for row in outlines],
        )
