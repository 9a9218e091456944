"""The letters of a file, as each stands now."""

from uuid import UUID

import sqlalchemy as sa
from pydantic import BaseModel, Field

from app.errors import NotFound
from app.jobs.states import Status
from app.jobs.store.tables import jobs
from app.ledger.tables import reviews
from app.reading.model import Reading
from app.replies.accept import KIND
from app.replies.removal import among
from app.replies.tables import Outcome, replies


class Letter(BaseModel):
    job_id: UUID
    pages: list[int]
    status: Status
    outcome: Outcome | None
    reading: Reading | None = Field(description="A person's, or else Sortroom's.")


class Contents(BaseModel):
    name: str
    note: str = Field(description="The words of the mail that brought them.")
    letters: list[Letter]


def of(tx: sa.Connection, file_id: UUID) -> Contents:
    is_a_file = jobs.c.payload.has_key("letters") | jobs.c.payload.has_key("recut")
    payload = tx.scalar(sa.select(jobs.c.payload).where(jobs.c.id == file_id, jobs.c.kind == KIND, is_a_file))
    if payload is None:
        raise NotFound(f"Job {file_id} is not a file of several letters that is still stored.")
    pages = {UUID(one["job_id"]): one["pages"] for one in payload.get("letters", ())}
    reading = sa.func.coalesce(reviews.c.resolution, jobs.c.result).label("reading")
    query = sa.select(jobs.c.id.label("job_id"), jobs.c.status, replies.c.outcome, reading)
    query = query.select_from(jobs.outerjoin(replies).outerjoin(reviews)).where(among(jobs.c.id, pages))
    letters = [Letter(**row, pages=pages[row["job_id"]]) for row in tx.execute(query).mappings()]
    cover = payload.get("cover", {})
    return Contents(
        name=cover.get("subject") or payload.get("name", ""),
        note=cover.get("body", ""),
        letters=sorted(letters, key=lambda letter: letter.pages),
    )
