"""The references that replies reveal. One counts for as long as its reply's booking stands."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from app.db import as_json_array
from app.db.pipelines import Statement
from app.ledger.bookings import STANDS
from app.ledger.inquiries import FOR_MATCHING
from app.ledger.record_tables import known_references as known
from app.ledger.tables import bookings, inquiries
from app.reading.matching import keys
from app.reading.model import Inquiry

_IS_BOOKED = sa.exists().where(
    bookings.c.job_id == known.c.job_id, bookings.c.inquiry_id == known.c.inquiry_id, STANDS
)
_WANTED = sa.text("(ARRAY(SELECT json_array_elements_text(CAST(:references AS json))))")
_REVEALED_AS = Statement(
    sa.select(*FOR_MATCHING, known.c.reference.label("revealed"))
    .join_from(known, inquiries)
    .where(known.c.reference == sa.any_(_WANTED), _IS_BOOKED, inquiries.c.removed_at.is_(None))
    .limit(keys.MOST_PER_KEY)
)

# Between two accounts that the office has listed for one creditor, a reply only makes a cross-reference.
_MARK = sa.text("""
    INSERT INTO possible_duplicates (one, other)
    SELECT DISTINCT least(asked.debt, alike.debt), greatest(asked.debt, alike.debt)
    FROM inquiries AS asked JOIN inquiries AS alike USING (client) JOIN inquiry_keys ON inquiry_id = alike.id
    WHERE asked.id = :inquiry_id AND key = ANY(:keys) AND alike.debt <> asked.debt
      AND (SELECT count(office_key) FROM debts WHERE id IN (asked.debt, alike.debt)) < 2
      AND (asked.creditor_reference !~ '[0-9]' OR alike.creditor_name <> asked.creditor_name)
    ON CONFLICT DO NOTHING
""")


class Known(NamedTuple):
    inquiry_id: str
    reference: str
    written: str
    job_id: UUID | None  # None: the letter itself had it, until an import gave it another.


def keep(tx: sa.Connection, inquiry: Inquiry, job_id: UUID, references: Collection[str]) -> None:
    """From a reply that has been booked on this one inquiry. Another debt that has one may be the same."""
    listed = keys.reference_forms(inquiry.creditor_reference) | keys.reference_forms(inquiry.client_reference)
    new = {keys.compact(one): one for one in references if listed.isdisjoint(keys.reference_forms(one))}
    if new:
        row = insert(known)
        row = row.on_conflict_do_update(constraint=known.primary_key, set_={"job_id": row.excluded.job_id})
        tx.execute(row, [Known(inquiry.id, *one, job_id)._asdict() for one in new.items()])
        tx.execute(_MARK, {"inquiry_id": inquiry.id, "keys": [f"ref:{one}" for one in new]})


def keep_replaced(tx: sa.Connection, letters: Collection[Inquiry]) -> None:
    rows = [
        Known(one.id, keys.compact(one.creditor_reference), one.creditor_reference, None) for one in letters
    ]
    if rows := [one for one in rows if any(map(str.isdigit, one.reference))]:
        tx.execute(insert(known).on_conflict_do_nothing(), [one._asdict() for one in rows])


def of(tx: sa.Connection, inquiry_ids: Collection[str]) -> list[Known]:
    query = known.select().where(known.c.inquiry_id.in_(inquiry_ids), known.c.job_id.is_(None) | _IS_BOOKED)
    return [Known(*row) for row in tx.execute(query.order_by(known.c.job_id, known.c.reference))]


def pointed_to(tx: sa.Connection, mail_keys: Collection[str]) -> Iterator[dict[str, Any]]:
    """For a pipeline: each inquiry with a `revealed` reference that is among the keys."""
    seen = (key.removeprefix("ref:") for key in mail_keys if key.startswith("ref:"))
    return _REVEALED_AS.send(tx, references=as_json_array(seen))
