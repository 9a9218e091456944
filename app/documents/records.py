"""A document's records: saved part by part, and read in the order of the text."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, Literal
from uuid import UUID

import sqlalchemy as sa
from pydantic import BaseModel, Field

from app.api.paging import MAX_PAGE_SIZE, Page, walk
from app.db import Database
from app.documents import merging
from app.documents.merging import Finding
from app.documents.splitting import Span
from app.documents.tables import parts, records

Which = Literal["sound", "flagged", "duplicates", "all"]

_IS_KEPT = records.c.duplicate_of.is_(None)
_IS_SOUND = sa.func.cardinality(records.c.problems) == 0
WHICH: dict[Which, sa.ColumnElement[bool]] = {
    "sound": _IS_KEPT & _IS_SOUND,
    "flagged": _IS_KEPT & ~_IS_SOUND,
    "duplicates": ~_IS_KEPT,
    "all": _IS_KEPT,
}


class Record(BaseModel):
    id: int
    data: dict[str, Any]
    file: str | None
    page: int | None = Field(description="Where the quote begins. Null if it was not found.")
    quote: str
    problems: list[str]
    duplicate_of: int | None


def save(tx: sa.Connection, job_id: UUID, part: Span, rows: Sequence[dict[str, Any]]) -> None:
    """Add a part's records, and mark those that a neighbouring part has found too."""
    if not rows:
        return
    tx.execute(records.insert().values(job_id=job_id), rows)
    overlapping = parts.c.job_id == job_id, parts.c.start < part.stop, parts.c.stop > part.start
    earliest = tx.scalar(sa.select(sa.func.min(parts.c.start)).where(*overlapping))
    nearby = records.select().where(
        records.c.job_id == job_id, records.c.start.between(earliest, part.stop), _IS_KEPT
    )
    found = [
        Finding(
            row.id, Span(row.part_start, row.part_stop), Span(row.start, row.stop), row.data, not row.problems
        )
        for row in tx.execute(nearby.order_by(records.c.part_start, records.c.part_stop, records.c.id))
    ]
    by_part = {span: list(group) for span, group in groupby(found, lambda one: one.part)}
    ours = by_part.pop(part)
    for theirs in (findings for span, findings in by_part.items() if span.stop > part.start):
        for dropped, kept in list(merging.duplicates(ours, theirs)):
            ours = [one for one in ours if one is not dropped]
            marked = records.update().where(records.c.job_id == job_id, records.c.id == dropped.id)
            tx.execute(marked.values(duplicate_of=kept.id))


def page(
    tx: sa.Connection, job_id: UUID, which: Which, limit: int, cursor: int | None = None
) -> Page[Record]:
    ours, order = records.c.job_id == job_id, (records.c.start, records.c.id)
    query = records.select().where(ours, WHICH[which])
    if cursor is not None:
        start = tx.scalar(sa.select(records.c.start).where(ours, records.c.id == cursor))
        query = query.where(sa.tuple_(*order) > sa.tuple_(sa.literal(start, sa.Integer), sa.literal(cursor)))
    found = [Record(**row) for row in tx.execute(query.order_by(*order).limit(limit + 1)).mappings()]
    return Page[Record].of(found, limit, lambda record: record.id)


def every(db: Database, job_id: UUID, which: Which) -> Iterator[Record]:
    return walk(
        db, lambda tx, cursor: page(tx, job_id, which, MAX_PAGE_SIZE, int(cursor) if cursor else None)
    )
