"""What has come of a document so far: every record counted, and every stretch that was not read."""

from typing import Annotated, Any
from uuid import UUID

import sqlalchemy as sa
from pydantic import BaseModel, Field

from app.documents import records, texts
from app.documents.accept import KIND
from app.documents.splitting import Span
from app.documents.tables import State, leaves, parts
from app.documents.tables import records as record_rows
from app.errors import NotFound
from app.jobs.states import Status
from app.jobs.store.tables import jobs

MOST_LISTED = 100

_IS_UNREAD, _IS_UNANSWERED = leaves.c.unread.is_not(None), parts.c.state == State.UNANSWERED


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


Gaps = Annotated[
    list[Gap], Field(description=f"What gave no text or no answer: the first {MOST_LISTED} of each.")
]
IsComplete = Annotated[
    bool, Field(description="It has finished without gaps. If not, records may be missing.")
]


class Summary(BaseModel):
    counts: Counts
    gaps: Gaps


class Coverage(BaseModel):
    """How much of a document its records stand for."""

    status: Status
    is_complete: IsComplete
    gaps: Gaps

    @classmethod
    def given(cls, status: Status, gaps: list[Gap]) -> "Coverage":
        return cls(status=status, is_complete=status is Status.COMPLETED and not gaps, gaps=gaps)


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

    pages = sa.select(leaves.c.file, leaves.c.page).where(leaves.c.job_id == job_id).distinct().subquery()
    counts = Counts(
        pages=connection.execute(sa.select(sa.func.count(pages.c.page))).scalar_one(),
        parts=count(parts),
        records=count(record_rows, records.WHICH["sound"]),
        flagged=count(record_rows, records.WHICH["flagged"]),
        duplicates=count(record_rows, records.WHICH["duplicates"]),
        unanswered_parts=count(parts, _IS_UNANSWERED),
        unread_pages=count(leaves, _IS_UNREAD),
    )
    return Summary(counts=counts, gaps=_gaps(connection, job_id))


def coverage(connection: sa.Connection, job_id: UUID) -> Coverage:
    """Ask before fetching the records, or a document that finishes in between would pass for whole."""
    status = connection.execute(sa.select(jobs.c.status).where(jobs.c.id == job_id)).scalar_one()
    return Coverage.given(Status(status), _gaps(connection, job_id))


def _gaps(connection: sa.Connection, job_id: UUID) -> list[Gap]:
    def listed(table: sa.Table, condition: sa.ColumnElement[bool]) -> list[sa.Row[*tuple[Any, ...]]]:
        rows = table.select().where(table.c.job_id == job_id, condition)
        return list(connection.execute(rows.order_by(table.c.start).limit(MOST_LISTED)))

    gaps = [
        Gap(file=leaf.file, first_page=leaf.page, last_page=leaf.page, why=leaf.unread)
        for leaf in listed(leaves, _IS_UNREAD)
    ]
    for part in listed(parts, _IS_UNANSWERED):
        first, *_ = within = texts.passage(connection, job_id, Span(part.start, part.stop)).leaves
        gaps.append(Gap(file=first.file, first_page=first.page, last_page=within[-1].page, why=part.fault))
    return gaps
