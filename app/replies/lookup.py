"""What the readers need from the database: a mail's candidates, and what is known of its sender."""

import json
from dataclasses import dataclass
from typing import Any
from uuid import UUID

import sqlalchemy as sa

from app.db import Database
from app.db.pipelines import Statement, pipelined
from app.formats.model import Mail
from app.jobs.store.tables import job_files
from app.ledger import inquiries, references, tables
from app.reading.layouts.layout import Layout, Outline
from app.reading.matching.keys import mail_keys, name_in_order, name_words, organisation, own_text
from app.reading.model import Inquiry, Taught
from app.replies.tables import replies
from app.reviews import layouts, learning

MOST_EARLIER = 6

Row = dict[str, Any]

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
    stored: list[Inquiry]  # the same, and any that a learned or revealed reference points to
    candidates: list[Taught]  # those, as the readers get them
    layouts: list[Layout]
    earlier: list[Outline]  # of the sender's latest replies, those that were booked


def for_mail(db: Database, job_id: UUID, mail: Mail) -> Known:
    keys, sender = mail_keys(mail), mail.sender
    with db.statements() as connection:
        with pipelined(connection):
            by_key = inquiries.rows_filed_under(connection, keys)
            by_reference = references.pointed_to(connection, keys)
            learned = _LEARNED.send(connection, sender=organisation(sender))
            outlines = _BOOKED_OUTLINES.send(connection, sender=sender, job_id=job_id)
        filed, has_learned = list(by_key), next(learned)
        # A reply has only shown such a reference, and no person has confirmed it. So the name must fit too.
        revealed = [row for row in by_reference if any(_names(mail, name) for name in _every_name(row))]
        rows = {row["id"]: row for row in (*revealed, *filed)}
        stored = [Inquiry(**row) for _, row in sorted(rows.items())]
        if has_learned["facts"]:
            stored = learning.recall(connection, sender, keys, stored)
        return Known(
            keys,
            [Inquiry(**row) for row in filed],
            stored,
            [_as_candidate(one, mail, rows.get(one.id), revealed) for one in stored],
            layouts.recall(connection, sender) if has_learned["layouts"] else [],
            [json.loads(row["chunk"]) for row in outlines],
        )


def _as_candidate(inquiry: Inquiry, mail: Mail, row: Row | None, revealed: list[Row]) -> Taught:
    """Under the name that the mail knows the client by."""
    known = dict(vars(inquiry))
    own = {one["revealed"] for one in revealed if one["id"] == inquiry.id}
    shared = {one["revealed"] for one in revealed if one["debt"] != (row and row["debt"])}
    known["senders_references"] = known.get("senders_references", frozenset()) | (own - shared)
    if row and row["earlier_names"]:
        known["client_name"] = next(
            (one for one in _every_name(row) if _names(mail, one)), inquiry.client_name
        )
    return Taught(**known | {name: row and row[name] for name in ("debt", "offer")})


def _every_name(row: Row) -> list[str]:
    return [row["client_name"], *reversed(row["earlier_names"] or ())]


def _names(mail: Mail, name: str) -> bool:
    """Whether it has the surname."""
    return not set(name_in_order(name)[-1:]).isdisjoint(name_words(own_text(mail)))
