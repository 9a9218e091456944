"""Inquiries that have had no answer in time."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta

import sqlalchemy as sa
from pydantic import BaseModel, Field

from app.api.paging import MAX_PAGE_SIZE, Page, walk
from app.clients.headings import translated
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
      AND (closed_at IS NULL OR closed_at::date > :due OR kind = 'counter_offer' AND alike.id = asked.id)
"""
# With DISTINCT the planner expects few, and so looks them up by hash.
_WAITS_FOR_A_PERSON = """
    SELECT DISTINCT claim ->> 'inquiry_id'
    FROM reviews JOIN jobs ON jobs.id = job_id, jsonb_array_elements(result -> 'claims') AS claim
    WHERE resolved_at IS NULL AND NOT is_spot_check AND claim ->> 'inquiry_id' IS NOT NULL
"""
# Under CASE the cheaper test comes first, and one inquiry at a time, so that a full page ends the search.
_UNANSWERED = sa.text(f"""
    SELECT id AS inquiry_id, client, client_name, client_reference, creditor_name, representative,
           creditor_email, creditor_reference, letter, amount, currency, sent_at,
           CAST(:today AS date) - coalesce(sent_at, imported_at::date) AS days
    FROM (
        SELECT * FROM inquiries
        WHERE id > :cursor AND NOT is_answered AND (CAST(:client AS text) IS NULL OR client = :client)
        ORDER BY id OFFSET 0
    ) AS asked
    WHERE coalesce(sent_at, imported_at::date) <= :due AND removed_at IS NULL
      AND EXISTS (
          SELECT FROM ({_ITS_DEBTS}) AS its (debt)
          WHERE CASE
              WHEN EXISTS ({_ALIKE} AND alike.letter = asked.letter AND alike.sent_at > asked.sent_at)
              THEN false  -- the reminder has gone out
              ELSE NOT EXISTS ({_ALIKE} AND (
                  alike.id IN ({_WAITS_FOR_A_PERSON})
                  OR alike.id <> asked.id AND has_answer(alike.id, asked.letter, asked.sent_at)
                  OR EXISTS ({_TASK})
              ))
          END OFFSET 0
      )
    ORDER BY id LIMIT :limit
""")


def page(
    tx: sa.Connection, days: int, limit: int, cursor: str | None = None, *, client: str | None = None
) -> Page[Reminder]:
    today = datetime.now(UTC).date()
    chosen = {"today": today, "due": today - timedelta(days=days), "client": client}
    rows = tx.execute(_UNANSWERED, chosen | {"cursor": cursor or "", "limit": limit + 1}).mappings()
    return Page[Reminder].of([Reminder(**row) for row in rows], limit, lambda one: one.inquiry_id)


def every(db: Database, days: int, client: str | None = None) -> Iterator[Reminder]:
    return walk(db, lambda connection, cursor: page(connection, days, MAX_PAGE_SIZE, cursor, client=client))


def export(db: Database, days: int, client: str | None, form: Format, language: Language) -> Iterator[bytes]:
    """One row a letter, for a mail merge."""
    fields = [name for name in Reminder.model_fields if name != "client"]
    shown = (vars(one) | {"letter": translated(one.letter, language)} for one in every(db, days, client))
    rows = ([one[name] for name in fields] for one in shown)
    return form.render([translated(name, language) for name in fields], rows, language)
