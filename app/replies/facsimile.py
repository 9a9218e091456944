"""A reply as a person sees it: its text in place, with the evidence and every amount marked.

The worker makes it, so that the web process opens no stranger's file, and shows no stranger's HTML.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from pydantic import BaseModel, ValidationError

from app.db import Database
from app.formats.model import Box
from app.jobs.store import files
from app.reading.model import Evidence, Money

FILE = "facsimile"
IMAGE = "page-"  # How the name of each page's image begins.


@dataclass(slots=True)  # A reply may have 25,000, and a model takes six times the memory.
class Piece:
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

    def quoting(self, quote: str) -> list[Piece]:
        """The pieces that a quote touches. It was rejoined from cells, so white space is left out."""
        pieces = [piece for line in self.lines for cell in line for piece in cell]
        letters = [(letter, piece) for piece in pieces for letter in "".join(piece.text.split())]
        wanted = "".join(quote.split())
        start = "".join(letter for letter, _ in letters).rfind(wanted)
        return [piece for _, piece in letters[start : start + len(wanted)]] if start >= 0 else []


class Part(BaseModel):
    name: str
    attachment: int | None = None  # Its position in the mail.
    unread: str | None = None
    sheets: list[Sheet] = []

    @property
    def text(self) -> str:
        lines = (line for sheet in self.sheets for line in sheet.lines)
        return "\n".join(" ".join("".join(piece.text for piece in cell) for cell in line) for line in lines)

    def is_source_of(self, evidence: Evidence) -> bool:
        """Only by name where one of them was stored without a position."""
        if None in (self.attachment, evidence.attachment):
            return self.name == evidence.source
        return self.attachment == evidence.attachment


class Facsimile(BaseModel):
    sender_name: str = ""
    date: datetime | None = None
    quoted: str = ""
    parts: list[Part]  # the body first

    @property
    def page_count(self) -> int:
        """As a file's pages are counted when it is cut."""
        return sum(
            len(part.sheets) if part.sheets and part.sheets[0].width else bool(part.sheets or part.unread)
            for part in self.parts[1:]
        )

    def excerpt(self, most: int) -> list[list[Piece]]:
        """The lines with evidence, then those with amounts, then the nearest. An empty one is a gap."""
        lines = [line for part in self.parts for sheet in part.sheets for line in sheet.lines if line]
        pieces = [[piece for cell in line for piece in (*cell, Piece(" "))] for line in lines]
        first = next((at for at, line in enumerate(pieces) if any(one.field for one in line)), 0)

        def rank(at: int) -> tuple[bool, bool, bool, int]:
            fields = {one.field for one in pieces[at] if one.field}
            has_an_amount = any(one.amount is not None for one in pieces[at])
            return not fields & {"total", "kind", "stop"}, not fields, not has_an_amount, abs(at - first)

        shown = set(sorted(range(len(pieces)), key=rank)[:most])
        return [
            line if at in shown else [] for at, line in enumerate(pieces) if shown & {at, at - 1} or not at
        ]

    def point_at(self, evidence: Sequence[Evidence]) -> Piece | None:
        """Mark the total's words, which a person may have chosen since, and give the first that shows."""
        for one in sorted(evidence, key=lambda one: one.field != "total")[:1]:
            sheets = (sheet for part in self.parts if part.is_source_of(one) for sheet in part.sheets)
            for sheet in (sheet for sheet in sheets if sheet.number == one.page):
                pieces = [piece for piece in sheet.quoting(one.quote) if piece.box or not sheet.image]
                for piece in pieces:
                    piece.field = one.field
                return next(iter(pieces), None)
        return None


def load(db: Database, job_id: UUID) -> Facsimile | None:
    try:
        return Facsimile.model_validate_json(files.read(db, job_id, FILE))
    except ValidationError:  # the reply has not been read yet
        return None
