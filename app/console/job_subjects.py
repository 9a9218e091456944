"""What a job is about, in the terms that a person knows it by. The template `job_subject.html` words it.

A delivery's payload is emptied with age, and what it names may be erased. So any field may be missing.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any
from uuid import UUID

import sqlalchemy as sa

from app.articles import accept as article_jobs
from app.articles.tables import articles
from app.deliveries import outbox
from app.deliveries.tables import notices
from app.jobs.store.tables import jobs
from app.ledger.letter_tables import STATE, letters
from app.ledger.tables import inquiries, tasks
from app.replies.tables import replies

_Row = sa.Row[*tuple[Any, ...]]

_TICKET = "^zendesk:([^:]+):"  # in the key of a reply's job


@dataclass
class Subject:
    job_id: UUID
    sort: str
    """The kind of job or, of a delivery, its destination."""
    event: str | None
    """What a delivery tells: a notice's topic, a callback's type, a deadline's alert, or `erasure`."""
    title: str | None
    sender: str | None
    ticket_id: str | None
    is_emptied: bool
    article_url: str | None
    inquiry: _Row | None
    letter: _Row | None
    task_id: UUID | None
    told_in: UUID | None
    """The delivery whose mail took this one's notice along."""
    more_notices: int
    cause: "Subject | None" = None
    """The job that it tells of, or is a part of."""


def of(connection: sa.Connection, job_ids: Collection[UUID]) -> dict[UUID, Subject]:
    rows = _rows(connection, job_ids)
    causes = _rows(connection, {row.cause_id for row in rows if row.cause_id})
    both = [*rows, *causes]
    named = sa.select(*inquiries.c["id", "client", "client_name", "creditor_name"])
    sent = sa.select(*letters.c["id", "letter", "recipient"], STATE.label("state"))
    by_inquiry = _by_id(connection, named.where(inquiries.c.id.in_({row.inquiry_id for row in both})))
    by_letter = _by_id(connection, sent.where(letters.c.id.in_({row.letter_id for row in both})))
    subjects = {
        row.id: Subject(
            job_id=row.id,
            sort=row.destination or row.kind,
            event=row.event,
            title=row.title,
            sender=row.sender,
            ticket_id=row.ticket_id,
            is_emptied=bool(row.emptied_at),
            article_url=row.article_url,
            inquiry=by_inquiry.get(row.inquiry_id),
            letter=by_letter.get(row.letter_id),
            task_id=row.task_id,
            told_in=row.told_in if row.told_in != row.id else None,
            more_notices=max(row.notices - 1, 0),
        )
        for row in both
    }
    for row in rows:
        subjects[row.id].cause = subjects.get(row.cause_id)
    return subjects


def _by_id(connection: sa.Connection, query: sa.Select[*tuple[Any, ...]]) -> dict[object, _Row]:
    return {row.id: row for row in connection.execute(query)}


def _rows(connection: sa.Connection, job_ids: Collection[UUID]) -> list[_Row]:
    payload, first = jobs.c.payload, sa.func.coalesce
    # An office's own kind of job may use the same names for other things.
    deliveries = jobs.alias()
    delivery = deliveries.c.payload
    url = sa.case((jobs.c.kind == article_jobs.KIND, payload["url"].astext))
    told_of = first(delivery["job_id"].astext.cast(sa.Uuid), notices.c.job_id)
    erasure = sa.case((delivery.has_key("erase"), "erasure"))
    event = first(
        delivery["alert"].astext, delivery["topic"].astext, delivery["body"]["type"].astext, erasure
    )
    hold = sa.case((notices.c.topic == outbox.Topic.HOLD.value, notices.c.heading))
    titles = (
        replies.c.subject,
        articles.c.title,
        url,
        payload["name"].astext,
        payload["subject"].astext,
        hold,
    )
    taken = notices.alias()
    query = (
        sa.select(
            *jobs.c["id", "kind", "emptied_at"],
            delivery["destination"].astext.label("destination"),
            event.label("event"),
            first(*(sa.func.nullif(title, "") for title in titles)).label("title"),
            replies.c.sender,
            first(payload["ticket_id"].astext, sa.func.substring(jobs.c.key, _TICKET)).label("ticket_id"),
            articles.c.url.label("article_url"),
            delivery["inquiry_id"].astext.label("inquiry_id"),
            delivery["letter_id"].astext.cast(sa.Uuid).label("letter_id"),
            tasks.c.id.label("task_id"),
            first(jobs.c.parent_id, told_of).label("cause_id"),
            notices.c.mail_id.label("told_in"),
            sa.select(sa.func.count()).where(taken.c.mail_id == jobs.c.id).scalar_subquery().label("notices"),
        )
        .select_from(jobs)
        .outerjoin(replies)
        .outerjoin(deliveries, (deliveries.c.id == jobs.c.id) & (deliveries.c.kind == outbox.KIND))
        .outerjoin(articles, articles.c.url == url)
        .outerjoin(notices, notices.c.id == delivery["notice_id"].astext.cast(sa.BigInteger))
        .outerjoin(tasks, tasks.c.id == told_of)  # A deadline that no letter set is known by its task.
        .where(jobs.c.id.in_(job_ids))
    )
    return list(connection.execute(query))
