"""The plans whose time to answer is up, across all clients.

`progress` says the same of one file, but has to load it. This asks the database, and stops at a full list.
"""

from datetime import date, timedelta

import sqlalchemy as sa
from pydantic import BaseModel

from app.clients.progress import TIME_TO_ANSWER_AN_OFFER

# Nothing tells Sortroom that a case has gone to court, so a plan has to leave the list by age.
LISTED_FOR = timedelta(days=60)


class LapsedPlan(BaseModel):
    client: str
    client_name: str
    silent: int
    """The debts whose creditor has not answered."""
    answers_due: date


_CLIENTS_WITH_AN_OLD_OFFER = """
    SELECT client, max(sent_at) AS offered_on FROM inquiries
    WHERE letter = 'settlement_offer' AND NOT is_answered AND removed_at IS NULL
      AND sent_at >= :earliest AND sent_at < :latest
    GROUP BY client ORDER BY offered_on DESC, client
"""
# A shared offer stands once for each of its debts. Time runs from the day on which a letter went out.
_THEIR_LETTERS = """
    SELECT asked.id, coalesce(asked.debt, shared.debt) AS debt, asked.repeats, asked.sent_at,
           asked.letter = 'settlement_offer' AS is_an_offer,
           CASE WHEN asked.letter_id IS NULL THEN asked.sent_at
                ELSE (asked.sent_at + (letters.sent_at - asked.released_at))::date END AS went_out_on
    FROM inquiries AS asked
    LEFT JOIN shared_offers AS shared ON shared.inquiry_id = asked.id
    LEFT JOIN letters ON letters.id = asked.letter_id
    WHERE asked.client = candidate.client AND asked.removed_at IS NULL
      AND (asked.offer -> 'is_superseded') IS DISTINCT FROM 'true'
      AND coalesce(letter_state(asked.letter_id) NOT IN ('undelivered', 'cancelled'), true)
"""
_THEIR_OFFERED_DEBTS = f"""
    SELECT array_agg(id) AS inquiry_ids,
           max(sent_at) FILTER (WHERE is_an_offer AND repeats IS NULL) AS offered_on,
           max(went_out_on) FILTER (WHERE is_an_offer) AS went_out_on
    FROM ({_THEIR_LETTERS}) AS letter GROUP BY debt HAVING bool_or(is_an_offer)
"""
_STANDING = """
    FROM bookings WHERE inquiry_id = ANY (debt.inquiry_ids)
    AND NOT EXISTS (SELECT FROM bookings AS later WHERE later.replaces = bookings.id)
"""
_BALANCE = f"SELECT total {_STANDING} AND total IS NOT NULL ORDER BY as_of DESC, id DESC LIMIT 1"
_ANSWER = f"""
    SELECT kind FROM (
        SELECT kind, as_of, received_at {_STANDING} AND kind IN ('settlement_accepted', 'settlement_declined')
        UNION ALL
        SELECT kind, opened_at::date, opened_at FROM tasks
        WHERE inquiry_id = ANY (debt.inquiry_ids) AND kind = 'counter_offer'
    ) AS said
    WHERE as_of >= coalesce(debt.offered_on, '-infinity') ORDER BY as_of DESC, received_at DESC LIMIT 1
"""
# OFFSET 0 keeps the candidates in their order, and has them looked at one by one.
_LAPSED = sa.text(f"""
    SELECT client, (SELECT name FROM clients WHERE client = candidate.client) AS client_name, silent, last_out
    FROM ({_CLIENTS_WITH_AN_OLD_OFFER} OFFSET 0) AS candidate, LATERAL (
        SELECT count(*) FILTER (WHERE answer.kind IS NULL) AS silent,
               max(went_out_on) FILTER (WHERE answer.kind IS NULL) AS last_out,
               count(*) FILTER (WHERE answer.kind = 'settlement_declined') AS declined
        FROM ({_THEIR_OFFERED_DEBTS}) AS debt LEFT JOIN LATERAL ({_ANSWER}) AS answer ON true
        WHERE ({_BALANCE}) IS DISTINCT FROM 0
          AND NOT EXISTS (SELECT FROM plans WHERE client = candidate.client AND frozen_at IS NULL)
    ) AS debts
    WHERE last_out < :latest AND declined = 0
    ORDER BY candidate.offered_on DESC, client LIMIT :limit
""")


def newest(tx: sa.Connection, today: date, limit: int) -> list[LapsedPlan]:
    """Not one that a creditor has declined, nor one that is being revised: their next step is another."""
    latest = today - TIME_TO_ANSWER_AN_OFFER
    rows = tx.execute(_LAPSED, {"earliest": latest - LISTED_FOR, "latest": latest, "limit": limit})
    return [
        LapsedPlan(
            client=client,
            client_name=name or client,
            silent=silent,
            answers_due=last_out + TIME_TO_ANSWER_AN_OFFER,
        )
        for client, name, silent, last_out in rows
    ]
