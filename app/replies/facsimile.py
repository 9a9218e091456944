"""A reply as a person sees it: its text in place, with the evidence and every amount marked.

The worker makes it, so that the web process opens no stranger's file, and shows no stranger's HTML.
"""

from datetime import datetime
from uuid import UUID

from pydantic import BaseModel, ValidationError

from app.db import Database
from app.formats.model import Box
from app.jobs import files
from app.reading.model import Money

FILE = "facsimile"


class Piece(BaseModel):
    text: str
    field: str | None = None  # that it is evidence for
    amount: Money | None = None
    currency: str | None = None
    box: Box | None = None


class Sheet(BaseModel):
    number: int | None = None
    width: float | None = None
    height: float | None = None
    image: str | None = None  # the name of its JPEG among the job's files
    lines: list[list[list[Piece]]] = []  # lines of cells of pieces


class Part(BaseModel):
    name: str
    unread: str | None = None
    sheets: list[Sheet] = []


class Facsimile(BaseModel):
    sender_name: str = ""
    date: datetime | None = None
    quoted: str = ""
    parts: list[Part]  # the body first


def load(db: Database, job_id: UUID) -> Facsimile | None:
    try:
        return Facsimile.model_validate_json(files.read(db, job_id, FILE))
    except ValidationError:  # the reply has not been read yet
        return None
