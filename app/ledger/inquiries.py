"""Store the office's inquiries, and find the few that a mail may answer."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import ARRAY, insert

from app.api.paging import Page
from app.db import as_json_array, driver
from app.db.pipelines import Statement
from app.errors import NotFound
from app.ledger.record_tables import clients
from app.ledger.tables import inquiries, inquiry_keys
from app.reading.matching import keys
from app.reading.model import Inquiry

NO_SUCH_INQUIRY = "There is no such inquiry. Take an id from the list of inquiries."

_FIELDS = [inquiries.c[name] for name in Inquiry.model_fields]
_TEXTS = ARRAY(sa.Text)
_LIVE = sa.select(*_FIELDS).where(inquiries.c.removed_at.is_(None))
_EARLIER_NAMES = sa.select(clients.c.earlier_names).where(clients.c.client == inquiries.c.client)
FOR_MATCHING = [
    *_FIELDS,
    *inquiries.c["debt", "offer"],
    _EARLIER_NAMES.scalar_subquery().label("earlier_names"),
]

# An array and not a join, which PostgreSQL may run over every inquiry while its statistics are stale.
_FILED = sa.text(f"""
    inquiries.id = ANY(ARRAY(
        SELECT unnest(filed.ids)
        FROM json_array_elements_text(CAST(:keys AS json)) AS wanted (key), LATERAL (
            SELECT ARRAY(
                SELECT inquiry_id FROM inquiry_keys WHERE key = wanted.key LIMIT {keys.MOST_PER_KEY + 1}
            ) AS ids OFFSET 0
        ) AS filed
        WHERE cardinality(filed.ids) <= {keys.MOST_PER_KEY}
    ))
""")
_FILED_UNDER = Statement(_LIVE.with_only_columns(*FOR_MATCHING).where(_FILED).order_by(inquiries.c.id))
_BY_IDS = _LIVE.where(inquiries.c.id == sa.any_(sa.bindparam("ids", type_=_TEXTS)))
_LOCK = Statement(_BY_IDS.order_by(inquiries.c.id).with_for_update(key_share=True))
_UNFILE = inquiry_keys.delete().where(inquiry_keys.c.inquiry_id == sa.any_(sa.bindparam("ids", type_=_TEXTS)))


def _fetch(tx: sa.Connection, query: sa.Executable, **values: object) -> list[Inquiry]:
    return [Inquiry(**row) for row in tx.execute(query, values).mappings()]


def filed_under(tx: sa.Connection, mail_keys: Collection[str]) -> Iterator[Inquiry]:
    return (Inquiry(**row) for row in rows_filed_under(tx, mail_keys))


def rows_filed_under(tx: sa.Connection, mail_keys: Collection[str]) -> Iterator[dict[str, Any]]:
    """With the columns `FOR_MATCHING`."""
    return _FILED_UNDER.send(tx, keys=as_json_array(mail_keys))


def by_id(tx: sa.Connection, ids: Collection[str]) -> dict[str, Inquiry]:
    return {inquiry.id: inquiry for inquiry in _fetch(tx, _BY_IDS, ids=list(ids))}


def lock(tx: sa.Connection, ids: Collection[str]) -> dict[str, Inquiry]:
    """Keep others from booking on these inquiries until the transaction ends."""
    return {inquiry.id: inquiry for inquiry in locked(tx, ids)}


def locked(tx: sa.Connection, ids: Collection[str]) -> Iterator[Inquiry]:
    """As `lock`, for a pipeline."""
    return (Inquiry(**row) for row in _LOCK.send(tx, ids=list(ids)))


def lock_one(tx: sa.Connection, inquiry_id: str) -> Inquiry:
    for inquiry in lock(tx, [inquiry_id]).values():
        return inquiry
    raise NotFound(NO_SUCH_INQUIRY)


def page(tx: sa.Connection, *, client_reference: str | None, limit: int, cursor: str | None) -> Page[Inquiry]:
    query = _LIVE.where(inquiries.c.id > (cursor or "")).order_by(inquiries.c.id).limit(limit + 1)
    if client_reference:
        query = query.where(inquiries.c.client_reference == client_reference)
    return Page[Inquiry].of(_fetch(tx, query), limit, lambda inquiry: inquiry.id)


def search(tx: sa.Connection, words: str, limit: int) -> list[Inquiry]:
    return _fetch(tx, _LIVE.where(have_words(words, inquiries.c.words)).limit(limit))


def have_words(words: str, plain_text: sa.ColumnElement[str]) -> sa.ColumnElement[bool]:
    """True of those that have every word, however names are spelt and references spaced."""
    # The longest first, as it rules out most. A subquery is worked out once, and not for each row.
    longest = sorted(words.split()[:8], key=len, reverse=True)
    wanted = (sa.select(sa.func.plain(word)).scalar_subquery() for word in longest)
    return sa.and_(True, *(sa.func.strpos(plain_text, word) > 0 for word in wanted))


def save(tx: sa.Connection, changed: Sequence[Inquiry]) -> None:
    """Add the inquiries, or overwrite those with their ids, and file each under its keys."""
    if not changed:
        return
    upsert = insert(inquiries)
    fresh = {name: upsert.excluded[name] for name in (*Inquiry.model_fields, "imported_at") if name != "id"}
    upsert = upsert.on_conflict_do_update(index_elements=[inquiries.c.id], set_=fresh)
    tx.execute(upsert, [inquiry.model_dump(include=set(Inquiry.model_fields)) for inquiry in changed])
    tx.execute(_UNFILE, {"ids": [inquiry.id for inquiry in changed]})
    with driver(tx).cursor().copy("COPY inquiry_keys (key, inquiry_id) FROM STDIN") as copy:
        for inquiry in changed:
            for key in keys.inquiry_keys(inquiry):
                copy.write_row((key, inquiry.id))
