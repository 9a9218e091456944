"""What has come of a document so far: every record counted, and every stretch that was not read."""

from typing import Any
from uuid import UUID

import sqlalchemy as sa
from pydantic import BaseModel, Field

from app.documents import records, texts
from app.documents.accept import KIND
from app.documents.splitting import Span
from app.documents.tables import State, leaves, parts
from app.documents.tables import records as record_rows
from app.errors import NotFound
from app.jobs.store.tables import jobs

MOST_LISTED = 100


class Counts(BaseModel):
    pages: int
    parts: int
    records: int = Field(description="Valid by the schema, with a quote that stands in the text.")
    flagged: int = Field(description="Records with `problems`.")
    duplicates: int = Field(description="Found a second time in an overlap, and merged.")
    unanswered_parts: int
    unread_pages: int


class Gap(BaseModel):
    file: str
    first_page: int | None
    last_page: int | None
    why: str


class Summary(BaseModel):
    counts: Counts
    gaps: list[Gap] = Field(description=f"What gave no text or no answer: the first {MOST_LISTED} of each.")


def request(connection: sa.Connection, job_id: UUID) -> dict[str, Any]:
    """The document's name and schema."""
    document = jobs.c.id == job_id, jobs.c.kind == KIND, jobs.c.parent_id.is_(None)
    payload: dict[str, Any] | None = connection.scalar(sa.select(jobs.c.payload).where(*document))
    if payload is None:
        raise NotFound(f"There is no document {job_id}. Take an id from the jobs of kind {KIND}.")
    return payload


def summarise(connection: sa.Connection, job_id: UUID) -> Summary:
    def count(table: sa.Table, *conditions: sa.ColumnElement[bool]) -> int:
        rows = sa.select(sa.func.count()).select_from(table).where(table.c.job_id == job_id, *conditions)
        return connection.execute(rows).scalar_one()

    is_unread, is_unanswered = leaves.c.unread.is_not(None), parts.c.state == State.UNANSWERED
    pages = sa.select(leaves.c.file, leaves.c.page).where(leaves.c.job_id == job_id).distinct().subquery()
    counts = Counts(
        pages=connection.execute(sa.select(sa.func.count(pages.c.page))).scalar_one(),
        parts=count(parts),
        records=count(record_rows, records.WHICH["sound"]),
        flagged=count(record_rows, records.WHICH["flagged"]),
        duplicates=count(record_rows, records.WHICH["duplicates"]),
        unanswered_parts=count(parts, is_unanswered),
        unread_pages=count(leaves, is_unread),
    )

    def listed(table: sa.Table, condition: sa.ColumnElement[bool]) -> list[sa.Row[*tuple[Any, ...]]]:
        rows = table.select().where(table.c.job_id == job_id, condition)
        return list(connection.execute(rows.order_by(table.c.start).limit(MOST_LISTED)))

    gaps = [
        Gap(file=leaf.file, first_page=leaf.page, last_page=leaf.page, why=leaf.unread)
        for leaf in listed(leaves, is_unread)
    ]
    for part in listed(parts, is_unanswered):
        first, *_ = within = texts.passage(connection, job_id, Span(part.start, part.stop)).leaves
        gaps.append(Gap(file=first.file, first_page=first.page, last_page=within[-1].page, why=part.fault))
    return Summary(counts=counts, gaps=gaps)
