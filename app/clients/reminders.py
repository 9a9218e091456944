"""Inquiries that have had no answer in time."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta, tzinfo

import sqlalchemy as sa
from pydantic import BaseModel, Field

from app.api.paging import MAX_PAGE_SIZE, Page, walk
from app.clients.exports.headings import translated
from app.db import Database
from app.reading.model import Money
from app.spreadsheets import Format, Language


class Reminder(BaseModel):
    inquiry_id: str
    client: str
    client_name: str
    client_reference: str
    creditor_name: str
    representative: str
    creditor_email: str
    creditor_reference: str
    letter: str
    amount: Money | None
    currency: str
    sent_at: date | None
    days: int = Field(description="Since it was sent; without that date, since it was imported.")


_ITS_DEBTS = """
    SELECT asked.debt WHERE asked.debt IS NOT NULL
    UNION ALL SELECT debt FROM shared_offers WHERE inquiry_id = asked.id
"""
# By the client alone: after an import, the index of debts is full of dead entries for NULL.
_ALIKE = """
    SELECT FROM inquiries AS alike
    WHERE alike.client = asked.client AND alike.removed_at IS NULL AND coalesce(
        alike.debt = its.debt,
        EXISTS (SELECT FROM shared_offers WHERE inquiry_id = alike.id AND debt = its.debt)
    )
"""
# The office has the next move, or made it so lately that the creditor still has time.
_TASK = """
    SELECT FROM tasks
    WHERE inquiry_id = alike.id
      AND (closed_at IS NULL OR closed_at >= :since OR kind = 'counter_offer' AND alike.id = asked.id)
"""
# An urgent letter is no answer until a person says so.
# With DISTINCT the planner expects few, and so looks them up by hash.
_WAITS_FOR_A_PERSON = """
    SELECT DISTINCT claim ->> 'inquiry_id'
    FROM reviews JOIN jobs ON jobs.id = job_id, jsonb_array_elements(result -> 'claims') AS claim
    WHERE resolved_at IS NULL AND NOT is_spot_check AND claim ->> 'inquiry_id' IS NOT NULL
      AND NOT EXISTS (SELECT FROM tasks WHERE tasks.job_id = jobs.id AND tasks.kind = 'urgent_letter')
"""
_HAS_ARRIVED = "coalesce(letter_state({}.letter_id) NOT IN ('undelivered', 'cancelled'), true)"
# What Sortroom sends has its time too, and so two letters of one day have their order.
_IS_LATER = f"""
    (
        alike.sent_at > asked.sent_at
        OR alike.released_at > coalesce(asked.released_at, asked.sent_at::timestamptz, '-infinity')
    ) AND {_HAS_ARRIVED.format("alike")}
"""
# What was known before our letter is no answer to it, and nor is one to another version of the plan.
_ANSWERS_IT_TOO = """
    has_answer(alike.id, asked.letter, asked.sent_at) AND (
        asked.released_at IS NULL
        OR coalesce(alike.offer -> 'plan_id' = asked.offer -> 'plan_id', true)
        AND EXISTS (SELECT FROM bookings WHERE inquiry_id = alike.id AND received_at > asked.released_at)
    )
"""
# Under CASE the cheaper test comes first, and one inquiry at a time, so that a full page ends the search.
_UNANSWERED = sa.text(f"""
    SELECT id AS inquiry_id, client, client_name, client_reference, creditor_name, representative,
           creditor_email, creditor_reference, letter, amount, currency, sent_at, imported_at
    FROM (
        SELECT * FROM inquiries
        WHERE id > :cursor AND NOT is_answered AND (CAST(:client AS text) IS NULL OR client = :client)
        ORDER BY id OFFSET 0
    ) AS asked
    WHERE coalesce(sent_at <= :due, imported_at < :since) AND removed_at IS NULL
      AND {_HAS_ARRIVED.format("asked")}
      AND EXISTS (
          SELECT FROM ({_ITS_DEBTS}) AS its (debt)
          WHERE CASE
              WHEN EXISTS ({_ALIKE} AND alike.letter = asked.letter AND ({_IS_LATER}))
              THEN false  -- the reminder has gone out
              ELSE NOT EXISTS ({_ALIKE} AND (
                  alike.id IN ({_WAITS_FOR_A_PERSON})
                  OR alike.id <> asked.id AND {_ANSWERS_IT_TOO}
                  OR EXISTS ({_TASK})
              ))
          END OFFSET 0
      )
    ORDER BY id LIMIT :limit
""")


def page(
    tx: sa.Connection,
    days: int,
    limit: int,
    cursor: str | None = None,
    *,
    client: str | None = None,
    zone: tzinfo = UTC,
) -> Page[Reminder]:
    today = datetime.now(zone).date()
    due = today - timedelta(days=days)
    chosen = {"due": due, "since": datetime.combine(due + timedelta(days=1), time(), zone), "client": client}
    rows = tx.execute(_UNANSWERED, chosen | {"cursor": cursor or "", "limit": limit + 1}).mappings()
    found = [
        Reminder(**row, days=(today - (row["sent_at"] or row["imported_at"].astimezone(zone).date())).days)
        for row in rows
    ]
    return Page[Reminder].of(found, limit, lambda one: one.inquiry_id)


def every(db: Database, days: int, client: str | None = None, zone: tzinfo = UTC) -> Iterator[Reminder]:
    return walk(db, lambda tx, cursor: page(tx, days, MAX_PAGE_SIZE, cursor, client=client, zone=zone))


def export(
    db: Database, days: int, client: str | None, form: Format, language: Language, zone: tzinfo = UTC
) -> Iterator[bytes]:
    """One row a letter, for a mail merge."""
    fields = [name for name in Reminder.model_fields if name != "client"]
    shown = (
        vars(one) | {"letter": translated(one.letter, language)} for one in every(db, days, client, zone)
    )
    rows = ([one[name] for name in fields] for one in shown)
    return form.render([translated(name, language) for name in fields], rows, language)
