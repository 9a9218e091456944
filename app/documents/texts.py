"""A document's stored text, fetched by span."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from uuid import UUID

import sqlalchemy as sa

from app.db import Database
from app.documents.splitting import Span
from app.documents.tables import leaves


@dataclass(frozen=True)
class Passage:
    span: Span
    leaves: list[sa.Row[*tuple[Any, ...]]]

    @property
    def text(self) -> str:
        offset = self.leaves[0].start
        return "".join(leaf.text for leaf in self.leaves)[self.span.start - offset : self.span.stop - offset]

    def place(self, offset: int) -> dict[str, Any]:
        leaf = next(leaf for leaf in self.leaves if offset < leaf.stop)
        return {"file": leaf.file, "page": leaf.page}


def passage(connection: sa.Connection, job_id: UUID, span: Span) -> Passage:
    ours = leaves.c.job_id == job_id
    first = sa.select(sa.func.max(leaves.c.start)).where(ours, leaves.c.start <= span.start).correlate(None)
    within = leaves.select().where(
        ours, leaves.c.start >= first.scalar_subquery(), leaves.c.start < span.stop
    )
    return Passage(span, list(connection.execute(within.order_by(leaves.c.start))))


def pieces(db: Database, job_id: UUID) -> Iterator[str]:
    some = sa.select(leaves.c.stop, leaves.c.text).where(leaves.c.job_id == job_id).order_by(leaves.c.start)
    start = 0
    while True:
        with db.statements() as connection:
            rows = connection.execute(some.where(leaves.c.start >= start).limit(50)).all()
        if not rows:
            return
        yield from (row.text for row in rows)
        start = rows[-1].stop
